-- The same as peers_transaction.lua.

-- set: id = {key:table}
BEGIN;
SELECT k FROM {table} WHERE id={id} FOR UPDATE;
UPDATE {table} SET k={int:1:1000000} WHERE id={id};
SELECT c FROM {table} WHERE id={key:table};
COMMIT;
