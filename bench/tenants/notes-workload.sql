-- For notes.sql: the same row by three ways, and a write that fires the trigger.

-- name: table
SELECT name FROM author WHERE id = {key:author};

-- name: view
SELECT name FROM names WHERE id = {key:author};

-- name: routine
CALL name_of({key:author});

-- name: trigger
UPDATE note SET stars = {int:1:5} WHERE id = {key:note};
