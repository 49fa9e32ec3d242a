CREATE DATABASE `mtbench` COLLATE utf8mb4_roman_ci;
CREATE TABLE `mtbench`.manifest (
  format_version INT NOT NULL PRIMARY KEY, table_count BIGINT NOT NULL,
  tables_per_schema BIGINT NOT NULL, layout VARCHAR(16) NOT NULL, engine VARCHAR(64) NOT NULL,
  shape VARCHAR(64) NOT NULL, shape_columns MEDIUMTEXT NOT NULL, shape_options MEDIUMTEXT NOT NULL,
  shape_trees BIGINT NOT NULL, shape_partitions BIGINT NOT NULL, shape_has_primary_key BOOL NOT NULL
) ENGINE=InnoDB CHARACTER SET utf8mb4;
INSERT INTO `mtbench`.manifest
  VALUES (1, 3, 2, 'file', 'InnoDB', 'int-pk', '(id INT NOT NULL PRIMARY KEY)', '', 1, 1, true);
CREATE DATABASE mtbench_0 CHARACTER SET utf8mb4;
CREATE DATABASE mtbench_1 CHARACTER SET utf8mb4;
CREATE TABLE mtbench_0.mt_0 (id INT NOT NULL PRIMARY KEY) ENGINE=InnoDB;
CREATE TABLE mtbench_0.mt_1 (id INT NOT NULL PRIMARY KEY) ENGINE=InnoDB;
CREATE TABLE mtbench_1.mt_2 (id INT NOT NULL PRIMARY KEY) ENGINE=InnoDB;
