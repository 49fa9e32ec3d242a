-- Whatever makes a valid row hard to come by.

SET NAMES utf8mb4;

CREATE TABLE every_type (
  id INT AUTO_INCREMENT PRIMARY KEY,
  tiny TINYINT NOT NULL, small SMALLINT UNSIGNED NOT NULL, medium MEDIUMINT NOT NULL,
  big BIGINT UNSIGNED NOT NULL, padded INT(5) ZEROFILL NOT NULL,
  money DECIMAL(6,2) NOT NULL, fraction DECIMAL(3,3) NOT NULL,
  single FLOAT NOT NULL, narrow FLOAT(3,2) NOT NULL, twice DOUBLE NOT NULL,
  flag BIT NOT NULL, bits BIT(11) NOT NULL,
  a_date DATE NOT NULL, a_time TIME(3) NOT NULL, a_datetime DATETIME(6) NOT NULL,
  a_timestamp TIMESTAMP NOT NULL DEFAULT '2020-02-02 02:02:02', a_year YEAR NOT NULL,
  letter CHAR(1) NOT NULL, words VARCHAR(300) NOT NULL,
  wide VARCHAR(4) CHARACTER SET utf16 NOT NULL,
  bytes BINARY(16) NOT NULL, some_bytes VARBINARY(3) NOT NULL,
  tiny_text TINYTEXT NOT NULL, long_text LONGTEXT NOT NULL, a_blob BLOB NOT NULL,
  choice ENUM('it''s', 'a,b', 'c)') NOT NULL, choices SET('x', 'y', 'z') NOT NULL,
  document JSON NOT NULL,
  virtual_sum INT AS (tiny + small) VIRTUAL,
  stored_length INT AS (CHAR_LENGTH(words)) STORED
);

CREATE TABLE every_shape (
  id INT AUTO_INCREMENT PRIMARY KEY,
  anything GEOMETRY NOT NULL, spot POINT NOT NULL, route LINESTRING NOT NULL, plot POLYGON NOT NULL,
  spots MULTIPOINT NOT NULL, routes MULTILINESTRING NOT NULL, plots MULTIPOLYGON NOT NULL,
  mixture GEOMETRYCOLLECTION NOT NULL,
  on_earth POINT NOT NULL /*!80003 SRID 4326 */,
  SPATIAL KEY (on_earth)
);

CREATE TABLE checked (
  id INT AUTO_INCREMENT PRIMARY KEY,
  age INT NOT NULL CHECK (age BETWEEN 18 AND 65),
  debt DECIMAL(8,2) NOT NULL CHECK (debt < 0),
  size VARCHAR(6) NOT NULL CHECK (size IN ('small', 'large')),
  opens DATE NOT NULL,
  closes DATE NOT NULL,
  CONSTRAINT in_order CHECK (closes >= opens)
);

-- Partitions with no place for most values

CREATE TABLE by_range (
  id INT AUTO_INCREMENT,
  day DATE NOT NULL,
  PRIMARY KEY (id, day)
) PARTITION BY RANGE (YEAR(day)) (
  PARTITION p1998 VALUES LESS THAN (1999),
  PARTITION p1999 VALUES LESS THAN (2000)
);

CREATE TABLE by_list (
  id INT NOT NULL,
  region INT NOT NULL,
  PRIMARY KEY (id, region)
) PARTITION BY LIST (region) (
  PARTITION north VALUES IN (410, 420),
  PARTITION south VALUES IN (970)
);

-- Keys

CREATE TABLE keyless (note VARCHAR(20));

CREATE TABLE prefixed (
  url VARCHAR(200) NOT NULL,
  UNIQUE KEY (url(8))
);

CREATE TABLE tiny_key (id TINYINT AUTO_INCREMENT PRIMARY KEY);

CREATE TABLE three_at_most (light ENUM('red', 'amber', 'green') PRIMARY KEY);

-- A cycle

CREATE TABLE team (
  id INT AUTO_INCREMENT PRIMARY KEY,
  captain_id INT
);

CREATE TABLE person (
  id INT AUTO_INCREMENT PRIMARY KEY,
  team_id INT NOT NULL,
  mentor_id INT,
  FOREIGN KEY (team_id) REFERENCES team (id),
  FOREIGN KEY (mentor_id) REFERENCES person (id)
);

ALTER TABLE team ADD FOREIGN KEY (captain_id) REFERENCES person (id);

-- One to one, many to many, and a parent with a key of two columns

CREATE TABLE passport (
  person_id INT PRIMARY KEY,
  FOREIGN KEY (person_id) REFERENCES person (id)
);

CREATE TABLE supporter (
  person_id INT NOT NULL,
  team_id INT NOT NULL,
  PRIMARY KEY (person_id, team_id),
  FOREIGN KEY (person_id) REFERENCES person (id),
  FOREIGN KEY (team_id) REFERENCES team (id)
);

CREATE TABLE seat (
  block VARCHAR(8) NOT NULL,
  place INT NOT NULL,
  PRIMARY KEY (block, place)
);

CREATE TABLE booking (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  place INT NOT NULL,
  block VARCHAR(8) NOT NULL,
  FOREIGN KEY (block, place) REFERENCES seat (block, place)
);

-- Names

CREATE TABLE `odd ``name`` {table}` (
  `select` INT AUTO_INCREMENT PRIMARY KEY,
  `it's "quoted"; {schema}` VARCHAR(20) NOT NULL DEFAULT '{schema}.{0} %s',
  `größe.cm` INT NOT NULL,
  UNIQUE KEY `a ``key``` (`größe.cm`)
);

CREATE TABLE `order` (
  `key` INT AUTO_INCREMENT PRIMARY KEY,
  `odd id` INT NOT NULL,
  CONSTRAINT `to {odd}` FOREIGN KEY (`odd id`) REFERENCES `odd ``name`` {table}` (`select`)
);

-- No row will do

CREATE TABLE sealed (id INT AUTO_INCREMENT PRIMARY KEY);

CREATE TRIGGER keep_out BEFORE INSERT ON sealed FOR EACH ROW
  SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'closed for stocktaking';
