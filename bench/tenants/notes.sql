-- The smallest tenant with one object of each kind, so that thousands are built in minutes.

CREATE TABLE author (id INT PRIMARY KEY, name VARCHAR(40));

CREATE TABLE note (
  id INT PRIMARY KEY,
  author_id INT NOT NULL,
  stars INT,
  edits INT,
  FOREIGN KEY (author_id) REFERENCES author (id)
);

CREATE VIEW names AS SELECT id, name FROM author;

CREATE TRIGGER count_edits BEFORE UPDATE ON note FOR EACH ROW SET NEW.edits = 1;

CREATE PROCEDURE name_of(who INT) SELECT name FROM author WHERE id = who;
