-- name: transfer, weight: 3
-- set: payer = {key:account}
-- set: payee = {key:account}
-- set: cents = {int:1:5000}
BEGIN;
INSERT INTO transfer VALUES ({unique}, {payer}, {payee}, {cents}, {text:8});
UPDATE account SET balance = balance - {cents} WHERE id = {payer};
UPDATE account SET balance = balance + {cents} WHERE id = {payee};
COMMIT;

-- name: visit
SELECT * FROM account;
INSERT INTO visit VALUES ({unique}, CURRENT_USER(), CONNECTION_ID());
