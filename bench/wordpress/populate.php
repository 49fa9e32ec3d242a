<?php
// Installs one site and writes its posts, through WordPress's own API.
//
//   php populate.php WORDPRESS_FOLDER SITE POSTS

[, $folder, $_SERVER['HTTP_HOST'], $post_count] = $argv;
define('WP_INSTALLING', true);
require "$folder/wp-load.php";
require ABSPATH . 'wp-admin/includes/upgrade.php';

// A few words are common and most are rare, as in any language.
function words(int $count): string {
    $syllables = ['ba', 'de', 'fi', 'go', 'ku', 'la', 'me', 'ni', 'po', 'ru', 'sa', 'to'];
    $words = [];
    while (count($words) < $count) {
        $word = '';
        for ($rank = (int) (12 * 2000 ** (mt_rand() / mt_getrandmax())); $rank; $rank = intdiv($rank, 12)) {
            $word .= $syllables[$rank % 12];
        }
        $words[] = $word;
    }
    return implode(' ', $words);
}

$site = wp_install(DB_NAME, 'admin', 'admin@example.com', true, '', wp_generate_password());
update_option('permalink_structure', '');
update_option('comment_previously_approved', 0);
mt_srand($post_count);
wp_defer_term_counting(true);
$categories = array_map(fn($n) => wp_create_category("Topic $n"), range(1, 2 + intdiv($post_count, 100)));

for ($n = 1; $n <= $post_count; $n++) {
    $date = gmdate('Y-m-d H:i:s', strtotime('2024-01-01') - 30000 * ($post_count - $n));
    $paragraphs = array_map(fn() => '<p>' . words(mt_rand(40, 110)) . '</p>', range(1, mt_rand(4, 13)));
    $post = wp_insert_post([
        'post_title' => words(5),
        'post_content' => implode("\n", $paragraphs),
        'post_status' => $n % 20 ? 'publish' : 'draft',
        'post_author' => $site['user_id'],
        'post_date' => $date,
        'post_category' => [$categories[array_rand($categories)]],
        'tags_input' => explode(' ', words(3)),
        'meta_input' => ['views' => mt_rand(0, 5000), 'summary' => words(20)],
    ]);
    for ($left = (int) (16 * (mt_rand() / mt_getrandmax()) ** 2); $left > 0; $left--) {
        wp_insert_comment([
            'comment_post_ID' => $post,
            'comment_author' => words(1),
            'comment_author_email' => words(1) . '@example.com',
            'comment_content' => words(mt_rand(5, 60)),
            'comment_date' => $date,
        ]);
    }
}
wp_defer_term_counting(false);
