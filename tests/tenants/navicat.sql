/*
 In the manner of Navicat: it's a block comment; then come options with spaces, and no schema.

 Source Schema         : orchard
 File Encoding         : 65001
*/

SET NAMES utf8mb4;
SET FOREIGN_KEY_CHECKS = 0;

-- ----------------------------
-- Table structure for harvest
-- ----------------------------
DROP TABLE IF EXISTS `harvest`;
CREATE TABLE `harvest`  (
  `id` bigint NOT NULL AUTO_INCREMENT COMMENT '编号',
  `tree_id` int NOT NULL,
  `kilos` float(6, 2) NULL DEFAULT NULL,
  `picked` datetime(0) NULL DEFAULT NULL ON UPDATE CURRENT_TIMESTAMP(0),
  PRIMARY KEY (`id`) USING BTREE,
  INDEX `tree_id`(`tree_id` ASC) USING BTREE,
  CONSTRAINT `harvest_ibfk_1` FOREIGN KEY (`tree_id`) REFERENCES `tree` (`id`) ON DELETE RESTRICT ON UPDATE RESTRICT
) ENGINE = InnoDB AUTO_INCREMENT = 2 CHARACTER SET = utf8mb4 COLLATE = utf8mb4_general_ci COMMENT = '收成' ROW_FORMAT = Dynamic;

-- ----------------------------
-- Records of harvest
-- ----------------------------
BEGIN;
INSERT INTO `harvest` VALUES (1, 3, 41.25, '2024-09-30 16:00:00');
COMMIT;

-- ----------------------------
-- Table structure for tree
-- ----------------------------
DROP TABLE IF EXISTS `tree`;
CREATE TABLE `tree`  (
  `id` int NOT NULL,
  `variety` varchar(30) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci NOT NULL DEFAULT '',
  PRIMARY KEY (`id`) USING BTREE
) ENGINE = InnoDB CHARACTER SET = utf8mb4 COLLATE = utf8mb4_general_ci ROW_FORMAT = Compact;

INSERT INTO `tree` VALUES (3, '富士');

-- ----------------------------
-- Table structure for note
-- ----------------------------
DROP TABLE IF EXISTS `note`;
CREATE TABLE `note`  (
  `body` text CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci NULL,
  FULLTEXT INDEX `words`(`body`)
) ENGINE = MyISAM CHARACTER SET = utf8mb4 COLLATE = utf8mb4_general_ci ROW_FORMAT = Dynamic;

-- ----------------------------
-- Procedure structure for fell
-- ----------------------------
DROP PROCEDURE IF EXISTS `fell`;
delimiter ;;
CREATE DEFINER=`gone`@`%` PROCEDURE `fell`(IN which int)
BEGIN
  DELETE FROM harvest WHERE tree_id = which;
  DELETE FROM tree WHERE id = which;
END
;;
delimiter ;

SET FOREIGN_KEY_CHECKS = 1;
