CREATE DATABASE mtbench COLLATE utf8mb4_roman_ci;
USE mtbench;
CREATE TABLE `manifest` (
  `format_version` int(11) NOT NULL,
  `table_count` bigint(20) NOT NULL,
  `tables_per_schema` bigint(20) NOT NULL,
  `layout` varchar(16) NOT NULL,
  `engine` varchar(64) NOT NULL,
  `shape` varchar(64) NOT NULL,
  `shape_columns` mediumtext NOT NULL,
  `shape_options` mediumtext NOT NULL,
  `shape_trees` bigint(20) NOT NULL,
  `shape_partitions` bigint(20) NOT NULL,
  `shape_has_primary_key` tinyint(1) NOT NULL,
  PRIMARY KEY (`format_version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO manifest VALUES (2, 2, 1, 'file', 'InnoDB', 'tenant', '', '', 1, 1, 1);
CREATE TABLE `mtbench_documents` (
  `name` varchar(32) NOT NULL,
  `part` int(11) NOT NULL,
  `content` mediumblob NOT NULL,
  PRIMARY KEY (`name`,`part`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_roman_ci;
INSERT INTO mtbench_documents VALUES ('migration 000000', 0, '{"added":[{"kind":"table","name":"migrated"}],"sql":["CREATE TABLE migrated (i INT)"]}');
INSERT INTO mtbench_documents VALUES ('template', 0, '{"digest":"4b0cf273502aa3dc","disk_bytes":94208,"is_tenant":true,"lost_parents":[],"models":[{"columns":[{"has_default":false,"is_conditioned":false,"is_counter":true,"is_left_out":false,"is_nullable":false,"name":"id","values":{"after":"","before":"","choices":[],"count":2147483646,"first":2,"letters":0,"spread":1000}},{"has_default":true,"is_conditioned":false,"is_counter":false,"is_left_out":false,"is_nullable":true,"name":"mother","values":{"after":"","before":"","choices":[],"count":2147483647,"first":1,"letters":0,"spread":1000}}],"fed_by":[],"foreign_keys":[{"columns":[1],"parent":"pet","parent_columns":["id"]}],"indexable":"`id`","is_found_by_key":true,"keys":[[0]],"most_rows":18446744073709551615,"name":"pet","obstacle":"","takes_inserts":true}],"others":[{"object":{"kind":"view","name":"seen"},"sql":["SET sql_mode=''NO_ENGINE_SUBSTITUTION'', character_set_client=utf8mb4, collation_connection=utf8mb4_general_ci","CREATE ALGORITHM=UNDEFINED   SQL SECURITY DEFINER VIEW `seen` AS select `pet`.`id` AS `id` from `pet`"]}],"schema_options":"CHARACTER SET latin1 COLLATE latin1_swedish_ci","tables":[{"has_primary_key":true,"name":"pet","partitions":1,"rows":["INSERT INTO `pet` (`id`,`mother`) VALUES (1,NULL)"],"text":{"columns":"(\\n  `id` int(11) NOT NULL AUTO_INCREMENT,\\n  `mother` int(11) DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `mother` (`mother`),\\n  CONSTRAINT `pet_ibfk_1` FOREIGN KEY (`mother`) REFERENCES `pet` (`id`)\\n)","engine":"InnoDB","options":"AUTO_INCREMENT=2 DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci"},"trees":2}]}');
CREATE TABLE `mtbench_rows` (
  `id` int(11) NOT NULL,
  `wanted_rows` bigint(20) NOT NULL,
  `loaded_rows` bigint(20) NOT NULL,
  `loaded_tables` bigint(20) NOT NULL,
  `next_index` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_roman_ci;
INSERT INTO mtbench_rows VALUES (1, 3, 3, 2, 0);
