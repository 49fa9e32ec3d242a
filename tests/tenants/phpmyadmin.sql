-- In the manner of phpMyAdmin: bare tables and their rows first, every key afterwards.
--
-- Database: `clinic`

SET SQL_MODE = "NO_AUTO_VALUE_ON_ZERO";
START TRANSACTION;
SET time_zone = "+00:00";

/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET NAMES utf8mb4 */;

-- --------------------------------------------------------

CREATE TABLE `pet` (
  `id` int(10) UNSIGNED NOT NULL,
  `chip` char(15) NOT NULL,
  `name` varchar(40) NOT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci;

INSERT INTO `pet` (`id`, `chip`, `name`) VALUES
(1, '276000000000001', 'Señor Bigotes'),
(2, '276000000000002', 'O\'Malley');

--
-- Triggers `pet`
--
DELIMITER $$
CREATE TRIGGER `pet_trim` BEFORE UPDATE ON `pet` FOR EACH ROW SET NEW.name = TRIM(NEW.name)
$$
DELIMITER ;

-- --------------------------------------------------------

--
-- Stand-in structure for view `unpaid`
--
CREATE TABLE `unpaid` (
`id` int(10) unsigned
,`fee` decimal(7,2)
);

-- --------------------------------------------------------

CREATE TABLE `visit` (
  `id` int(10) UNSIGNED NOT NULL,
  `pet_id` int(10) UNSIGNED NOT NULL,
  `fee` decimal(7,2) NOT NULL DEFAULT 0.00,
  `paid` tinyint(1) NOT NULL DEFAULT 0
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci;

INSERT INTO `visit` (`id`, `pet_id`, `fee`, `paid`) VALUES
(5, 2, '48.50', 0);

DROP TABLE IF EXISTS `unpaid`;

CREATE ALGORITHM=UNDEFINED DEFINER=`gone`@`localhost` SQL SECURITY DEFINER VIEW `unpaid`  AS SELECT `visit`.`id` AS `id`, `visit`.`fee` AS `fee` FROM `visit` WHERE `visit`.`paid` = 0 ;

ALTER TABLE `pet`
  ADD PRIMARY KEY (`id`),
  ADD UNIQUE KEY `chip` (`chip`);

ALTER TABLE `visit`
  ADD PRIMARY KEY (`id`),
  ADD KEY `pet_id` (`pet_id`,`paid`) USING BTREE;

ALTER TABLE `pet`
  MODIFY `id` int(10) UNSIGNED NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=3;

ALTER TABLE `visit`
  MODIFY `id` int(10) UNSIGNED NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=6;

ALTER TABLE `visit`
  ADD CONSTRAINT `visit_ibfk_1` FOREIGN KEY (`pet_id`) REFERENCES `pet` (`id`) ON DELETE CASCADE ON UPDATE CASCADE;
COMMIT;

/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
