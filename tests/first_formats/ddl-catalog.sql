CREATE DATABASE /*!32312 IF NOT EXISTS*/ `mtbench` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_roman_ci */;
USE `mtbench`;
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
INSERT INTO `manifest` VALUES (1,3,2,'file','InnoDB','custom','(id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY, page VARCHAR(30) NOT NULL, KEY (page))','',2,1,1);
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `mtbench_0` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci */;
USE `mtbench_0`;
CREATE TABLE `mt_0` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `page` varchar(30) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `page` (`page`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `mt_1` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `page` varchar(30) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `page` (`page`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `mtbench_1` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci */;
USE `mtbench_1`;
CREATE TABLE `mt_2` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `page` varchar(30) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `page` (`page`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
