-- The traffic of shop.sql's customers and staff: nine transactions in ten only read.
--
--   mtbench --mode traffic --tenant bench/tenants/shop.sql --tenants 100 --tenant-rows 100 \
--     --workload bench/tenants/shop-workload.sql

-- name: product, weight: 45
-- set: product = {key:product}
SELECT p.title, p.description, b.name, t.percent
FROM product p LEFT JOIN brand b ON b.id = p.brand_id JOIN tax_rate t ON t.id = p.tax_rate_id
WHERE p.id = {product};
SELECT v.sku, v.price, SUM(s.on_hand - s.reserved)
FROM variant v LEFT JOIN stock s ON s.variant_id = v.id
WHERE v.product_id = {product} GROUP BY v.id, v.sku, v.price;
SELECT path FROM product_image WHERE product_id = {product} ORDER BY position;
SELECT stars, body FROM review WHERE product_id = {product} ORDER BY written_at DESC LIMIT 5;

-- name: category, weight: 30
-- set: category = {key:category}
SELECT slug, title FROM category WHERE id = {category};
SELECT p.id, p.title FROM product_category c JOIN product p ON p.id = c.product_id
WHERE c.category_id = {category} ORDER BY p.id LIMIT 20;

-- name: account, weight: 15
-- set: customer = {key:customer}
SELECT customer_id FROM web_session WHERE token = {key:web_session};
SELECT email, name FROM customer WHERE id = {customer};
SELECT reference, status, total FROM orders WHERE customer_id = {customer}
ORDER BY placed_at DESC LIMIT 10;

-- name: cart, weight: 6
INSERT INTO cart_item (customer_id, variant_id, quantity)
VALUES ({key:customer}, {key:variant}, {int:1:3});

-- name: checkout, weight: 3
-- set: customer = {key:customer}
-- set: variant = {key:variant}
-- set: price = {int:5:200}
BEGIN;
UPDATE stock SET reserved = reserved + 1 WHERE variant_id = {variant};
INSERT INTO orders (reference, customer_id, address_id, currency_code, total)
VALUES ({unique}, {customer}, {key:address}, 'EUR', {price});
INSERT INTO order_line (order_id, line_number, variant_id, quantity, unit_price)
VALUES (LAST_INSERT_ID(), 1, {variant}, 1, {price});
DELETE FROM cart_item WHERE customer_id = {customer};
COMMIT;

-- name: ship, weight: 1
-- set: order = {key:orders}
BEGIN;
UPDATE orders SET status = IF(status = 'shipped', 'paid', 'shipped') WHERE id = {order};
INSERT INTO shipment (order_id, warehouse_id, tracking_number, shipped_at)
VALUES ({order}, {key:warehouse}, {text:20}, NOW());
COMMIT;
