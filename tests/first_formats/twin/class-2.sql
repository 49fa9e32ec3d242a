-- mtbench dump of MariaDB 10.11.19

SET NAMES utf8mb4;
SET sql_mode='NO_AUTO_VALUE_ON_ZERO', time_zone='+00:00', foreign_key_checks=0;
CREATE DATABASE `class_2` CHARACTER SET latin1 COLLATE latin1_swedish_ci;
USE `class_2`;

CREATE TABLE `item` ( `id` int(11) NOT NULL, `shelf` int(11) DEFAULT NULL, `label` char(99) DEFAULT NULL, PRIMARY KEY (`id`), KEY `shelf` (`shelf`) ) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `item` (`id`,`shelf`,`label`) VALUES
(0,0,'7de0d3e2a66c695e6954fd1147953fd7'),
(1,1,'499c408db36c254b09b6f9bd9709308a');

-- Dump completed
