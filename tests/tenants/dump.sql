/*M!999999\- enable the sandbox mode */ 
-- In the manner of mariadb-dump --databases --routines --events, with rows.
-- The blobs are raw bytes, so this file is not valid UTF-8.
--
-- Host: localhost    Database: shop
-- ------------------------------------------------------

/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET @OLD_CHARACTER_SET_RESULTS=@@CHARACTER_SET_RESULTS */;
/*!40101 SET @OLD_COLLATION_CONNECTION=@@COLLATION_CONNECTION */;
/*!40101 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0 */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
/*!40111 SET @OLD_SQL_NOTES=@@SQL_NOTES, SQL_NOTES=0 */;

/*!40000 DROP DATABASE IF EXISTS `shop`*/;

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop` /*!40100 DEFAULT CHARACTER SET latin1 COLLATE latin1_german1_ci */;

USE `shop`;

--
-- Table structure for table `album`
--

DROP TABLE IF EXISTS `album`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `album` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `band_id` int(11) NOT NULL,
  `title` varchar(60) NOT NULL COMMENT 'as on the sleeve; it''s /* not */ unique',
  `cover` blob DEFAULT NULL,
  `added` timestamp NOT NULL DEFAULT current_timestamp(),
  PRIMARY KEY (`id`),
  KEY `by_title` (`title`(10)),
  KEY `album_band` (`band_id`),
  CONSTRAINT `album_band` FOREIGN KEY (`band_id`) REFERENCES `band` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

--
-- Dumping data for table `album`
--

LOCK TABLES `album` WRITE;
/*!40000 ALTER TABLE `album` DISABLE KEYS */;
INSERT INTO `album` VALUES
(1,0,'Tea; then \'toast\' -- twice','‰IMG\r\n\Z\0ÿþ\';€\\','2021-03-04 05:06:07'),
(2,7,'Live at shop.example ðŸŽº',0x00FF10,'2022-12-31 23:59:59'),
(3,7,'C:\\tapes\\{table}\n',NULL,'2023-06-01 12:00:00');
/*!40000 ALTER TABLE `album` ENABLE KEYS */;
UNLOCK TABLES;
/*!50003 SET @saved_cs_client      = @@character_set_client */ ;
/*!50003 SET @saved_col_connection = @@collation_connection */ ;
/*!50003 SET character_set_client  = utf8mb4 */ ;
/*!50003 SET collation_connection  = utf8mb4_general_ci */ ;
/*!50003 SET @saved_sql_mode       = @@sql_mode */ ;
/*!50003 SET sql_mode              = 'STRICT_TRANS_TABLES,PIPES_AS_CONCAT' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`gone`@`10.%`*/ /*!50003 TRIGGER `album_stamp` BEFORE INSERT ON `album` FOR EACH ROW
BEGIN
  SET NEW.title = LEFT(NEW.title, 50) || ' (new)';
END */;;
DELIMITER ;
/*!50003 SET sql_mode              = @saved_sql_mode */ ;
/*!50003 SET character_set_client  = @saved_cs_client */ ;
/*!50003 SET collation_connection  = @saved_col_connection */ ;

--
-- Table structure for table `band`
--

DROP TABLE IF EXISTS `band`;
CREATE TABLE `band` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `name` varchar(40) NOT NULL,
  `split_up` date NOT NULL DEFAULT '0000-00-00',
  PRIMARY KEY (`id`),
  UNIQUE KEY `name` (`name`)
) ENGINE=InnoDB AUTO_INCREMENT=8 DEFAULT CHARSET=latin1 COLLATE=latin1_german1_ci;

LOCK TABLES `band` WRITE;
/*!40000 ALTER TABLE `band` DISABLE KEYS */;
INSERT INTO `band` VALUES
(0,'Various','0000-00-00'),
(7,'Die MÃ¶wen','2019-08-01');
/*!40000 ALTER TABLE `band` ENABLE KEYS */;
UNLOCK TABLES;

--
-- Temporary table structure for view `discography`
--

DROP TABLE IF EXISTS `discography`;
/*!50001 DROP VIEW IF EXISTS `discography`*/;
SET @saved_cs_client     = @@character_set_client;
SET character_set_client = utf8mb4;
/*!50001 CREATE VIEW `discography` AS SELECT
 1 AS `band`,
  1 AS `title` */;
SET character_set_client = @saved_cs_client;

--
-- Older versions stand a table in for a view
--

/*!50001 CREATE TABLE `band_names` (
  `name` tinyint NOT NULL
) ENGINE=MyISAM */;

--
-- Dumping events for database 'shop'
--
/*!50106 SET @save_time_zone= @@TIME_ZONE */ ;
/*!50106 DROP EVENT IF EXISTS `forget_covers` */;
DELIMITER ;;
/*!50003 SET @saved_time_zone      = @@time_zone */ ;;
/*!50003 SET time_zone             = 'SYSTEM' */ ;;
/*!50106 CREATE*/ /*!50117 DEFINER=`gone`@`10.%`*/ /*!50106 EVENT `forget_covers` ON SCHEDULE EVERY 1 YEAR STARTS '2037-01-01 03:00:00' ON COMPLETION NOT PRESERVE ENABLE DO UPDATE album SET cover = NULL */ ;;
/*!50003 SET time_zone             = @saved_time_zone */ ;;
DELIMITER ;
/*!50106 SET TIME_ZONE= @save_time_zone */ ;

--
-- Dumping routines for database 'shop'
--
/*!50003 DROP FUNCTION IF EXISTS `albums_of` */;
DELIMITER ;;
CREATE DEFINER=`gone`@`10.%` FUNCTION `albums_of`(wanted INT) RETURNS int(11)
    READS SQL DATA
BEGIN
  RETURN (SELECT COUNT(*) FROM album WHERE band_id = wanted);
END ;;
DELIMITER ;

--
-- Current Database: `shop`
--

USE `shop`;

--
-- Final view structures
--

/*!50001 DROP VIEW IF EXISTS `discography`*/;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`gone`@`10.%` SQL SECURITY DEFINER */
/*!50001 VIEW `discography` AS select `b`.`name` AS `band`,`a`.`title` AS `title` from (`band` `b` join `album` `a` on(`a`.`band_id` = `b`.`id`)) */;

/*!50001 DROP TABLE IF EXISTS `band_names`*/;
/*!50001 CREATE ALGORITHM=MERGE */
/*!50013 DEFINER=`gone`@`10.%` SQL SECURITY INVOKER */
/*!50001 VIEW `band_names` AS select `band`.`name` AS `name` from `band` where `band`.`id` > 0 */
/*!50002 WITH CASCADED CHECK OPTION */;
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;

/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
/*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;
/*!40014 SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
/*!40101 SET CHARACTER_SET_RESULTS=@OLD_CHARACTER_SET_RESULTS */;
/*!40101 SET COLLATION_CONNECTION=@OLD_COLLATION_CONNECTION */;
/*!40111 SET SQL_NOTES=@OLD_SQL_NOTES */;

-- Dump completed
