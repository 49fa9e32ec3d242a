-- MariaDB only. It prints a sequence in a column's default with the name of its schema.

CREATE DATABASE IF NOT EXISTS shop;
USE shop;

CREATE SEQUENCE seq START WITH 1000 INCREMENT BY 10 NOCACHE;

CREATE TABLE invoice (
  id BIGINT NOT NULL DEFAULT nextval(`shop`.`seq`) PRIMARY KEY,
  reference UUID NOT NULL,
  sent_from INET6 NOT NULL
);

DO SETVAL(`seq`, 5000, 0);

INSERT INTO invoice (reference, sent_from)
VALUES ('123e4567-e89b-12d3-a456-426614174000', '2001:db8::1');
