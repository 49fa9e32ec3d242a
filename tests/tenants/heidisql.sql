-- --------------------------------------------------------
-- In the manner of HeidiSQL: children before their parents, and rows that replace what is there.
-- --------------------------------------------------------

/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET NAMES utf8 */;
/*!50503 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;

-- Dumping database structure for chess-club
CREATE DATABASE IF NOT EXISTS `chess-club` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin */;
USE `chess-club`;

-- Dumping structure for table chess-club.game
CREATE TABLE IF NOT EXISTS `game` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `white` varchar(20) NOT NULL,
  `black` varchar(20) NOT NULL,
  `moves` text,
  `rated` bit(1) NOT NULL DEFAULT b'1',
  PRIMARY KEY (`id`) USING BTREE,
  KEY `FK_game_white` (`white`),
  KEY `FK_game_black` (`black`),
  CONSTRAINT `FK_game_black` FOREIGN KEY (`black`) REFERENCES `player` (`handle`) ON UPDATE CASCADE,
  CONSTRAINT `FK_game_white` FOREIGN KEY (`white`) REFERENCES `player` (`handle`) ON UPDATE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

DELETE FROM `game`;
INSERT INTO `game` (`id`, `white`, `black`, `moves`, `rated`) VALUES
	(1, 'ana', 'Ana', '1. f3 e5 2. g4 ♛h4#', b'0');

-- Dumping structure for table chess-club.player
CREATE TABLE IF NOT EXISTS `player` (
  `handle` varchar(20) NOT NULL,
  `rating` double NOT NULL DEFAULT '1200',
  `badge` varbinary(8) DEFAULT NULL,
  PRIMARY KEY (`handle`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;

REPLACE INTO `player` (`handle`, `rating`, `badge`) VALUES
	('Ana', 1510.123456789012, _binary 0xC0FFEE00),
	('ana', 987.5, NULL);

-- Dumping structure for view chess-club.ladder
-- Creating temporary table to overcome VIEW dependency errors
CREATE TABLE `ladder` (
	`handle` VARCHAR(20) NOT NULL COLLATE 'utf8mb4_bin'
) ENGINE=MyISAM;

-- Dumping structure for trigger chess-club.player_floor
SET @OLDTMP_SQL_MODE=@@SQL_MODE, SQL_MODE='STRICT_TRANS_TABLES';
DELIMITER //
CREATE TRIGGER `player_floor` BEFORE UPDATE ON `player` FOR EACH ROW BEGIN
	SET NEW.rating = GREATEST(NEW.rating, 100);
END//
DELIMITER ;
SET SQL_MODE=@OLDTMP_SQL_MODE;

DROP TABLE IF EXISTS `ladder`;
CREATE ALGORITHM=UNDEFINED SQL SECURITY DEFINER VIEW `ladder` AS SELECT handle FROM player ORDER BY rating DESC ;

/*!40103 SET TIME_ZONE=IFNULL(@OLD_TIME_ZONE, 'system') */;
/*!40101 SET SQL_MODE=IFNULL(@OLD_SQL_MODE, '') */;
/*!40014 SET FOREIGN_KEY_CHECKS=IFNULL(@OLD_FOREIGN_KEY_CHECKS, 1) */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
