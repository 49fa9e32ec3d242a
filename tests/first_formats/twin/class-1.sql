-- mtbench dump of MariaDB 10.11.19

SET NAMES utf8mb4;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO', time_zone='+00:00', foreign_key_checks=0;
CREATE DATABASE `class_1` CHARACTER SET latin1 COLLATE latin1_swedish_ci;
USE `class_1`;

CREATE TABLE `item` ( `id` int(11) NOT NULL, `shelf` int(11) DEFAULT NULL, `label` char(99) DEFAULT NULL, PRIMARY KEY (`id`), KEY `shelf` (`shelf`) ) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `item` (`id`,`shelf`,`label`) VALUES
(0,0,'09a3bb84653165ae6b644d1632c0068a'),
(1,1,'63271a986ac32cc80b17f4a4e845abd9'),
(2,2,'ee2db9730dcb29106ad4f3da9580696d'),
(3,3,'d1d813866f81e96a203cd3f95703cc3e'),
(4,4,'c2c52fa2a3d3eadb94048a48bc3c628d'),
(5,0,'d3b8264c06462b79d8d77315e1cbf04c');

-- Dump completed
