<?php
// One WordPress serves all sites. A request's host names its site, which is also its schema.

define('DB_NAME', $_SERVER['HTTP_HOST']);
define('DB_HOST', 'localhost:' . getenv('MYSQL_UNIX_PORT'));
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('DB_COLLATE', 'utf8mb4_unicode_520_ci');
$table_prefix = 'wp_';

define('WP_HOME', 'http://' . DB_NAME);
define('WP_SITEURL', WP_HOME);
define('WP_DEFAULT_THEME', 'twentytwentyone');

// Nothing leaves the machine: no request, no scheduled job and no mail.
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
$wp_filter['pre_http_request'][10][] = [
    'function' => fn() => new WP_Error('blocked', 'outgoing requests are off'),
    'accepted_args' => 0,
];
function wp_mail() { return true; }

// All visitors have one address, and would be taken for one who comments too fast.
$wp_filter['wp_is_comment_flood'][99][] = ['function' => fn() => false, 'accepted_args' => 0];

require_once ABSPATH . 'wp-settings.php';
