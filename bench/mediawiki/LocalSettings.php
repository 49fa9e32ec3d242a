<?php
// One MediaWiki serves all wikis. A request's host names its wiki, which is also its schema.

$wgDBname = $_SERVER['HTTP_HOST'];
$wgDBserver = 'localhost:' . getenv('MYSQL_UNIX_PORT');
$wgDBuser = 'root';
$wgDBpassword = '';
$wgServer = "http://$wgDBname";
$wgScriptPath = '';
$wgSecretKey = str_repeat('0', 64);
$wgCacheDirectory = "$IP/../cache";
wfLoadSkin('Vector');

// Its caches and its jobs are in the database, as on a host without anything else.
$wgMainCacheType = CACHE_DB;

// Nothing leaves the machine.
$wgEnableEmail = false;
$wgPingback = false;

// All visitors have one address, and would be taken for one who edits too fast.
$wgRateLimits = [];
