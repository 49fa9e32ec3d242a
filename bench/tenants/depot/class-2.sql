-- mtbench dump of MariaDB 10.11.19

SET NAMES utf8mb4;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO', time_zone='+00:00', foreign_key_checks=0;
CREATE DATABASE `depot_79` CHARACTER SET latin1 COLLATE latin1_swedish_ci;
USE `depot_79`;

CREATE TABLE `kind` (
  `id` int(11) NOT NULL,
  `name` varchar(40) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `kind` (`id`,`name`) VALUES
(1,'Bolt'),
(2,'Washer'),
(3,'Bearing'),
(4,'Seal');

CREATE TABLE `part` (
  `id` int(11) NOT NULL,
  `kind_id` int(11) NOT NULL,
  `name` varchar(40) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `kind_id` (`kind_id`),
  CONSTRAINT `part_ibfk_1` FOREIGN KEY (`kind_id`) REFERENCES `kind` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `part` (`id`,`kind_id`,`name`) VALUES
(1,2,'M4 x 1'),
(2,3,'M5 x 2'),
(3,4,'M6 x 3'),
(4,1,'M7 x 4'),
(5,2,'M8 x 5'),
(6,3,'M9 x 6'),
(7,4,'M10 x 7'),
(8,1,'M11 x 8'),
(9,2,'M3 x 9'),
(10,3,'M4 x 10'),
(11,4,'M5 x 11'),
(12,1,'M6 x 12'),
(13,2,'M7 x 13'),
(14,3,'M8 x 14'),
(15,4,'M9 x 15'),
(16,1,'M10 x 16'),
(17,2,'M11 x 17'),
(18,3,'M3 x 18'),
(19,4,'M4 x 19'),
(20,1,'M5 x 20');

CREATE TABLE `price` (
  `part_id` int(11) NOT NULL,
  `cents` int(11) NOT NULL,
  PRIMARY KEY (`part_id`),
  CONSTRAINT `price_ibfk_1` FOREIGN KEY (`part_id`) REFERENCES `part` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `price` (`part_id`,`cents`) VALUES
(1,58),
(2,111),
(3,164),
(4,217),
(5,270),
(6,323),
(7,376),
(8,429),
(9,482),
(10,535),
(11,588),
(12,641),
(13,694),
(14,747),
(15,800),
(16,853),
(17,6),
(18,59),
(19,112),
(20,165);

CREATE TABLE `shelf` (
  `id` int(11) NOT NULL,
  `site_id` int(11) NOT NULL,
  `label` varchar(10) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `site_id` (`site_id`),
  CONSTRAINT `shelf_ibfk_1` FOREIGN KEY (`site_id`) REFERENCES `site` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `shelf` (`id`,`site_id`,`label`) VALUES
(1,2,'S1'),
(2,1,'S2'),
(3,2,'S3'),
(4,1,'S4'),
(5,2,'S5'),
(6,1,'S6'),
(7,2,'S7'),
(8,1,'S8'),
(9,2,'S9'),
(10,1,'S10');

CREATE TABLE `site` (
  `id` int(11) NOT NULL,
  `name` varchar(40) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `site` (`id`,`name`) VALUES
(1,'North hall'),
(2,'South hall');

CREATE TABLE `stock` (
  `part_id` int(11) NOT NULL,
  `shelf_id` int(11) NOT NULL,
  `pieces` int(11) NOT NULL,
  PRIMARY KEY (`part_id`),
  KEY `shelf_id` (`shelf_id`),
  CONSTRAINT `stock_ibfk_1` FOREIGN KEY (`part_id`) REFERENCES `part` (`id`),
  CONSTRAINT `stock_ibfk_2` FOREIGN KEY (`shelf_id`) REFERENCES `shelf` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `stock` (`part_id`,`shelf_id`,`pieces`) VALUES
(1,2,37),
(2,3,74),
(3,4,111),
(4,5,148),
(5,6,186),
(6,7,222),
(7,8,260),
(8,9,297),
(9,10,334),
(10,1,371),
(11,2,407),
(12,3,444),
(13,4,481),
(14,5,18),
(15,6,56),
(16,7,92),
(17,8,130),
(18,9,166),
(19,10,203),
(20,1,241);

-- Dump completed
