-- In the manner of MySQL Workbench's forward engineering: every name has its schema.

SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0;
SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0;
SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ENGINE_SUBSTITUTION';

-- -----------------------------------------------------
-- Schema shop
-- -----------------------------------------------------
DROP SCHEMA IF EXISTS `shop` ;
CREATE SCHEMA IF NOT EXISTS `shop` DEFAULT CHARACTER SET utf8 ;
SHOW WARNINGS;
USE `shop` ;

-- -----------------------------------------------------
-- Table `shop`.`bike`
-- -----------------------------------------------------
DROP TABLE IF EXISTS `shop`.`bike` ;

CREATE TABLE IF NOT EXISTS `shop`.`bike` (
  `id` INT NOT NULL AUTO_INCREMENT,
  `shop_id` INT NOT NULL,
  `model` VARCHAR(45) NULL DEFAULT 'see shop.bike',
  PRIMARY KEY (`id`),
  INDEX `fk_bike_shop_idx` (`shop_id` ASC) VISIBLE,
  CONSTRAINT `fk_bike_shop`
    FOREIGN KEY (`shop_id`)
    REFERENCES `shop`.`shop` (`id`)
    ON DELETE NO ACTION
    ON UPDATE NO ACTION)
ENGINE = InnoDB;

-- -----------------------------------------------------
-- Table `shop`.`shop`, so that `shop`.`id` is a column and `shop`.`bike` a table
-- -----------------------------------------------------
CREATE TABLE IF NOT EXISTS `shop`.`shop` (
  `id` INT NOT NULL,
  `town` VARCHAR(45) NOT NULL,
  `bikes` INT NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`))
ENGINE = InnoDB
COMMENT = 'Branches';

CREATE UNIQUE INDEX `town_UNIQUE` ON `shop`.`shop` (`town` ASC) VISIBLE;

-- -----------------------------------------------------
-- Placeholder table for view `shop`.`fleet`
-- -----------------------------------------------------
CREATE TABLE IF NOT EXISTS `shop`.`fleet` (`town` INT, `model` INT);

DROP TABLE IF EXISTS `shop`.`fleet`;
USE `shop`;
CREATE  OR REPLACE VIEW `fleet` AS
SELECT shop.town, shop.bike.model FROM shop.shop JOIN shop.bike ON bike.shop_id = shop.id;

DELIMITER $$
USE `shop`$$
CREATE DEFINER = CURRENT_USER TRIGGER `shop`.`bike_AFTER_INSERT` AFTER INSERT ON `bike` FOR EACH ROW
BEGIN
	UPDATE `shop`.`shop` SET bikes = bikes + 1 WHERE `shop`.`id` = NEW.shop_id;
END$$

DELIMITER ;

SET SQL_MODE=@OLD_SQL_MODE;
SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS;
SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS;

-- -----------------------------------------------------
-- Data. The trigger counts the bike, and must do so only once.
-- -----------------------------------------------------
START TRANSACTION;
USE `shop`;
INSERT INTO `shop`.`shop` (`id`, `town`, `bikes`) VALUES (1, 'Ghent', DEFAULT);
INSERT INTO `shop`.`bike` (`id`, `shop_id`, `model`) VALUES (DEFAULT, 1, 'Tandem');

COMMIT;
