-- One customer's web shop: 25 tables, a view and a trigger, as its installer would make them.
-- It loads on MariaDB 10.11 and on MySQL 5.7 or later (5.7 ignores the CHECKs).
--
--   mtbench --sandbox /var/tmp/shop --mode create --tenant bench/tenants/shop.sql --tenants 100

SET NAMES utf8mb4;
CREATE DATABASE IF NOT EXISTS shop CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci;
USE shop;

-- Settings and lookups

CREATE TABLE setting (
  name VARCHAR(64) NOT NULL PRIMARY KEY,
  value TEXT NOT NULL,
  updated_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP
) ENGINE=InnoDB;

CREATE TABLE currency (
  code CHAR(3) NOT NULL PRIMARY KEY,
  symbol VARCHAR(4) NOT NULL,
  decimals TINYINT UNSIGNED NOT NULL DEFAULT 2
) ENGINE=InnoDB;

CREATE TABLE country (
  code CHAR(2) NOT NULL PRIMARY KEY,
  name VARCHAR(80) NOT NULL
) ENGINE=InnoDB;

CREATE TABLE tax_rate (
  id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  country_code CHAR(2) NOT NULL,
  name VARCHAR(40) NOT NULL,
  percent DECIMAL(5,2) NOT NULL,
  CONSTRAINT tax_rate_country FOREIGN KEY (country_code) REFERENCES country (code),
  CONSTRAINT tax_rate_percent CHECK (percent BETWEEN 0 AND 100)
) ENGINE=InnoDB;

-- People

CREATE TABLE staff (
  id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  login VARCHAR(40) NOT NULL,
  password_hash VARBINARY(96) NOT NULL,
  role ENUM('owner','manager','packer') NOT NULL DEFAULT 'packer',
  last_login_at DATETIME NULL,
  UNIQUE KEY staff_login (login)
) ENGINE=InnoDB;

CREATE TABLE customer (
  id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  email VARCHAR(190) NOT NULL,
  name VARCHAR(120) NOT NULL,
  password_hash VARBINARY(96) NULL,
  wants_newsletter BOOLEAN NOT NULL DEFAULT FALSE,
  created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
  UNIQUE KEY customer_email (email),
  KEY customer_created (created_at)
) ENGINE=InnoDB;

CREATE TABLE address (
  id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  customer_id BIGINT UNSIGNED NOT NULL,
  street VARCHAR(160) NOT NULL,
  postcode VARCHAR(12) NOT NULL,
  city VARCHAR(80) NOT NULL,
  country_code CHAR(2) NOT NULL,
  CONSTRAINT address_customer FOREIGN KEY (customer_id) REFERENCES customer (id) ON DELETE CASCADE,
  CONSTRAINT address_country FOREIGN KEY (country_code) REFERENCES country (code)
) ENGINE=InnoDB;

CREATE TABLE web_session (
  token CHAR(32) CHARACTER SET ascii NOT NULL PRIMARY KEY,
  customer_id BIGINT UNSIGNED NULL,
  payload BLOB NOT NULL,
  expires_at DATETIME NOT NULL,
  KEY web_session_expiry (expires_at),
  CONSTRAINT web_session_customer FOREIGN KEY (customer_id) REFERENCES customer (id)
    ON DELETE CASCADE
) ENGINE=InnoDB;

-- What is for sale

CREATE TABLE category (
  id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  parent_id INT UNSIGNED NULL,
  slug VARCHAR(80) NOT NULL,
  title VARCHAR(120) NOT NULL,
  UNIQUE KEY category_slug (slug),
  CONSTRAINT category_parent FOREIGN KEY (parent_id) REFERENCES category (id)
) ENGINE=InnoDB;

CREATE TABLE brand (
  id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(80) NOT NULL,
  website VARCHAR(255) NULL,
  UNIQUE KEY brand_name (name)
) ENGINE=InnoDB;

CREATE TABLE product (
  id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  brand_id INT UNSIGNED NULL,
  tax_rate_id INT UNSIGNED NOT NULL,
  title VARCHAR(160) NOT NULL,
  description TEXT NULL,
  attributes JSON NULL,
  status ENUM('draft','listed','retired') NOT NULL DEFAULT 'draft',
  created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
  KEY product_listing (status, created_at),
  CONSTRAINT product_brand FOREIGN KEY (brand_id) REFERENCES brand (id) ON DELETE SET NULL,
  CONSTRAINT product_tax_rate FOREIGN KEY (tax_rate_id) REFERENCES tax_rate (id)
) ENGINE=InnoDB;

CREATE TABLE product_category (
  product_id INT UNSIGNED NOT NULL,
  category_id INT UNSIGNED NOT NULL,
  PRIMARY KEY (product_id, category_id),
  CONSTRAINT product_category_product FOREIGN KEY (product_id) REFERENCES product (id)
    ON DELETE CASCADE,
  CONSTRAINT product_category_category FOREIGN KEY (category_id) REFERENCES category (id)
    ON DELETE CASCADE
) ENGINE=InnoDB;

CREATE TABLE product_image (
  id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  product_id INT UNSIGNED NOT NULL,
  path VARCHAR(255) NOT NULL,
  position SMALLINT UNSIGNED NOT NULL DEFAULT 0,
  CONSTRAINT product_image_product FOREIGN KEY (product_id) REFERENCES product (id)
    ON DELETE CASCADE
) ENGINE=InnoDB;

CREATE TABLE variant (
  id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  product_id INT UNSIGNED NOT NULL,
  sku VARCHAR(32) NOT NULL,
  price DECIMAL(10,2) NOT NULL,
  grams INT UNSIGNED NULL,
  UNIQUE KEY variant_sku (sku),
  CONSTRAINT variant_product FOREIGN KEY (product_id) REFERENCES product (id),
  CONSTRAINT variant_price CHECK (price >= 0)
) ENGINE=InnoDB;

CREATE TABLE review (
  id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  product_id INT UNSIGNED NOT NULL,
  customer_id BIGINT UNSIGNED NOT NULL,
  stars TINYINT UNSIGNED NOT NULL,
  body TEXT NULL,
  written_at DATETIME NOT NULL,
  KEY review_latest (product_id, written_at),
  CONSTRAINT review_product FOREIGN KEY (product_id) REFERENCES product (id),
  CONSTRAINT review_customer FOREIGN KEY (customer_id) REFERENCES customer (id),
  CONSTRAINT review_stars CHECK (stars BETWEEN 1 AND 5)
) ENGINE=InnoDB;

CREATE TABLE warehouse (
  id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(80) NOT NULL,
  country_code CHAR(2) NOT NULL,
  CONSTRAINT warehouse_country FOREIGN KEY (country_code) REFERENCES country (code)
) ENGINE=InnoDB;

CREATE TABLE stock (
  warehouse_id INT UNSIGNED NOT NULL,
  variant_id INT UNSIGNED NOT NULL,
  on_hand INT NOT NULL DEFAULT 0,
  reserved INT NOT NULL DEFAULT 0,
  PRIMARY KEY (warehouse_id, variant_id),
  CONSTRAINT stock_warehouse FOREIGN KEY (warehouse_id) REFERENCES warehouse (id),
  CONSTRAINT stock_variant FOREIGN KEY (variant_id) REFERENCES variant (id)
) ENGINE=InnoDB;

-- Selling

CREATE TABLE coupon (
  code VARCHAR(24) NOT NULL PRIMARY KEY,
  kind ENUM('percent','amount','free_shipping') NOT NULL,
  amount DECIMAL(10,2) NOT NULL DEFAULT 0,
  valid_until DATE NULL
) ENGINE=InnoDB;

CREATE TABLE cart_item (
  id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  customer_id BIGINT UNSIGNED NOT NULL,
  variant_id INT UNSIGNED NOT NULL,
  quantity SMALLINT UNSIGNED NOT NULL DEFAULT 1,
  added_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT cart_item_customer FOREIGN KEY (customer_id) REFERENCES customer (id)
    ON DELETE CASCADE,
  CONSTRAINT cart_item_variant FOREIGN KEY (variant_id) REFERENCES variant (id) ON DELETE CASCADE
) ENGINE=InnoDB;

CREATE TABLE orders (
  id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  reference CHAR(12) NOT NULL,
  customer_id BIGINT UNSIGNED NOT NULL,
  address_id BIGINT UNSIGNED NOT NULL,
  coupon_code VARCHAR(24) NULL,
  currency_code CHAR(3) NOT NULL,
  status ENUM('placed','paid','shipped','cancelled') NOT NULL DEFAULT 'placed',
  total DECIMAL(12,2) NOT NULL,
  placed_at DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
  UNIQUE KEY orders_reference (reference),
  KEY orders_history (customer_id, placed_at),
  KEY orders_queue (status, placed_at),
  CONSTRAINT orders_customer FOREIGN KEY (customer_id) REFERENCES customer (id),
  CONSTRAINT orders_address FOREIGN KEY (address_id) REFERENCES address (id),
  CONSTRAINT orders_coupon FOREIGN KEY (coupon_code) REFERENCES coupon (code),
  CONSTRAINT orders_currency FOREIGN KEY (currency_code) REFERENCES currency (code)
) ENGINE=InnoDB;

CREATE TABLE order_line (
  order_id BIGINT UNSIGNED NOT NULL,
  line_number INT UNSIGNED NOT NULL,
  variant_id INT UNSIGNED NOT NULL,
  quantity SMALLINT UNSIGNED NOT NULL,
  unit_price DECIMAL(10,2) NOT NULL,
  PRIMARY KEY (order_id, line_number),
  CONSTRAINT order_line_order FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE,
  CONSTRAINT order_line_variant FOREIGN KEY (variant_id) REFERENCES variant (id),
  CONSTRAINT order_line_quantity CHECK (quantity > 0)
) ENGINE=InnoDB;

CREATE TABLE order_event (
  id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_id BIGINT UNSIGNED NOT NULL,
  old_status VARCHAR(12) NOT NULL,
  new_status VARCHAR(12) NOT NULL,
  happened_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
  CONSTRAINT order_event_order FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE
) ENGINE=InnoDB;

CREATE TABLE payment (
  id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_id BIGINT UNSIGNED NOT NULL,
  method ENUM('card','transfer','wallet') NOT NULL,
  provider_reference VARCHAR(64) NOT NULL,
  amount DECIMAL(12,2) NOT NULL,
  response JSON NOT NULL,
  paid_at DATETIME(3) NOT NULL,
  UNIQUE KEY payment_provider (method, provider_reference),
  CONSTRAINT payment_order FOREIGN KEY (order_id) REFERENCES orders (id)
) ENGINE=InnoDB;

CREATE TABLE shipment (
  id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  order_id BIGINT UNSIGNED NOT NULL,
  warehouse_id INT UNSIGNED NOT NULL,
  packed_by INT UNSIGNED NULL,
  tracking_number VARCHAR(40) NULL,
  shipped_at DATETIME NULL,
  CONSTRAINT shipment_order FOREIGN KEY (order_id) REFERENCES orders (id),
  CONSTRAINT shipment_warehouse FOREIGN KEY (warehouse_id) REFERENCES warehouse (id),
  CONSTRAINT shipment_staff FOREIGN KEY (packed_by) REFERENCES staff (id) ON DELETE SET NULL
) ENGINE=InnoDB;

CREATE TABLE mail_queue (
  id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
  recipient VARCHAR(190) NOT NULL,
  subject VARCHAR(200) NOT NULL,
  body MEDIUMTEXT NOT NULL,
  attempts TINYINT UNSIGNED NOT NULL DEFAULT 0,
  send_after DATETIME NOT NULL,
  KEY mail_queue_due (send_after)
) ENGINE=InnoDB;

CREATE VIEW customer_sales AS
  SELECT c.id AS customer_id, c.email, COUNT(*) AS order_count, SUM(o.total) AS spent
  FROM customer c JOIN orders o ON o.customer_id = c.id
  WHERE o.status <> 'cancelled'
  GROUP BY c.id, c.email;

DELIMITER //
CREATE TRIGGER orders_log_status AFTER UPDATE ON orders FOR EACH ROW
BEGIN
  IF NEW.status <> OLD.status THEN
    INSERT INTO order_event (order_id, old_status, new_status)
    VALUES (NEW.id, OLD.status, NEW.status);
  END IF;
END//
DELIMITER ;

INSERT INTO currency (code, symbol, decimals) VALUES ('EUR', '€', 2), ('GBP', '£', 2), ('JPY', '¥', 0);
INSERT INTO country (code, name) VALUES ('DE', 'Germany'), ('GB', 'United Kingdom'), ('JP', 'Japan');
INSERT INTO setting (name, value) VALUES ('currency', 'EUR'), ('schema_version', '1');
