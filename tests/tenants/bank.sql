-- For bank-workload.sql. Few accounts, so that transfers meet.
CREATE TABLE account (id INT PRIMARY KEY, balance BIGINT NOT NULL);
INSERT INTO account VALUES (11, 0), (22, 0), (33, 0);
CREATE TABLE transfer (ref BIGINT PRIMARY KEY, payer INT, payee INT, cents INT, note CHAR(8));
CREATE TABLE visit (ref BIGINT PRIMARY KEY, who VARCHAR(100), session BIGINT);
