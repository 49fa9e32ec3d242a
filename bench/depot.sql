-- A store of spare parts. bench/depot.py puts a number in the place of PARTS.
CREATE TABLE site (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL);
CREATE TABLE shelf (
  id INT PRIMARY KEY, site_id INT NOT NULL, label VARCHAR(10) NOT NULL,
  FOREIGN KEY (site_id) REFERENCES site (id));
CREATE TABLE kind (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL);
CREATE TABLE part (
  id INT PRIMARY KEY, kind_id INT NOT NULL, name VARCHAR(40) NOT NULL,
  FOREIGN KEY (kind_id) REFERENCES kind (id));
CREATE TABLE stock (
  part_id INT PRIMARY KEY, shelf_id INT NOT NULL, pieces INT NOT NULL,
  FOREIGN KEY (part_id) REFERENCES part (id), FOREIGN KEY (shelf_id) REFERENCES shelf (id));
CREATE TABLE price (
  part_id INT PRIMARY KEY, cents INT NOT NULL, FOREIGN KEY (part_id) REFERENCES part (id));

INSERT INTO site VALUES (1, 'North hall'), (2, 'South hall');
INSERT INTO shelf SELECT seq, 1 + seq % 2, CONCAT('S', seq) FROM seq_1_to_10;
INSERT INTO kind VALUES (1, 'Bolt'), (2, 'Washer'), (3, 'Bearing'), (4, 'Seal');
INSERT INTO part SELECT seq, 1 + seq % 4, CONCAT('M', 3 + seq % 9, ' x ', seq) FROM seq_1_to_PARTS;
INSERT INTO stock SELECT id, 1 + id % 10, id * 37 % 500 FROM part;
INSERT INTO price SELECT id, 5 + id * 53 % 900 FROM part;
