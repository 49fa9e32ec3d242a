"""Says in plain words which stage of a server's work a stack belongs to."""

from __future__ import annotations

import re
from functools import cache

from mtbench_tools.folded import Stack

UNNAMED = "doing other work"

# The first stage with a pattern that starts any frame wins. So a stage comes before those that it
# contains as a means: to store a dictionary entry, MySQL opens tables and writes rows. Patterns
# cover MySQL 5.7 to 9 and MariaDB, and include what a stripped MariaDB still exports.
_STAGES = (
    ("purging old rows", r"srv_purge_|trx_purge$|row_purge|purge_(coordinator|worker)_"),
    (
        "flushing pages",
        r"buf_flush_page_(cleaner|coordinator)|buf_flush_(list|LRU|lists|do_batch)$",
    ),
    (
        "completing disk requests",
        r"io_handler_thread|fil_aio_|tpool::aio_|(read|write)_io_callback",
    ),
    ("managing accounts", r"mysql_((create|drop|alter|rename)_user|(table_|routine_)?grant)$"),
    (
        "looking up the definer",
        r"acl_getroot|(Table_ref|TABLE_LIST)::prepare_view_security_context"
        r"|Security_context::change_security_context",
    ),
    ("making a checkpoint", r"log_checkpoint|log_files_governor"),
    (
        "saving statistics",
        r"dict_stats_(save|thread|func|process_entry)|update_statistics_for"
        r"|create_table_info_t::create_table_update_dict",
    ),
    ("dropping statistics", r"dict_stats_(drop|delete)|delete_statistics_for|histograms::drop"),
    (
        "storing the dictionary entry",
        r"dd::cache::(Storage_adapter::store|Dictionary_client::(store|update))|dd::sdi::store"
        r"|TABLE_SHARE::write_frm_image|mysql_create_frm|build_frm_image|writefile$",
    ),
    ("removing the dictionary entry", r"dd::cache::(Storage_adapter|Dictionary_client)::drop"),
    ("looking up foreign keys", r"adjust_fk|collect_fk_|dict_load_foreigns|dd_table_load_fk"),
    (
        "reading the dictionary entry",
        r"dd::cache::(Storage_adapter::get|Dictionary_client::(acquire|fetch))"
        r"|open_table_def|dict_load_table|dict_sys_t::load_table",
    ),
    ("loading statistics", r"dict_stats_(update|fetch|init)|read_statistics_for|histograms::"),
    ("writing the DDL log", r"ddl_log_|Log_DDL::(write|insert|delete_by|remove)"),
    ("creating the tablespace", r"dict_build_tablespace|fil_ibd_create|fil_create_tablespace"),
    ("deleting the tablespace", r"fil_delete_tablespace|Fil_shard::space_delete"),
    (
        "creating the table in the engine",
        r"handler::ha_create$|ha_innobase::create$|ha_create_table",
    ),
    ("dropping the table in the engine", r"ha_delete_table|handler::ha_delete_table|.*_post_ddl"),
    (
        "altering the table in the engine",
        r"(handler::ha_|ha_innobase::)(prepare_|commit_)?inplace_alter|copy_data_between_tables",
    ),
    (
        "closing tables",
        r"close_thread_table|intern_close_table|closefrm|tdc_remove_|free_table_share"
        r"|Table_cache::free_unused|tc_purge|dict_make_room_in_cache|close_all_tables_for_name",
    ),
    ("opening the table", r"open_table$|open_table_from_share|get_table_share|tdc_acquire_share"),
    (
        "writing the binary log",
        r"MYSQL_BIN_LOG::(write|flush_|sync_binlog|trx_group_commit)|binlog_log_row"
        r"|THD::binlog_(query|write)|write_bin_log",
    ),
    ("committing", r"trans_commit|ha_commit_|trx_commit|MYSQL_BIN_LOG::(ordered_)?commit"),
    ("rolling back", r"trans_rollback|ha_rollback_"),
    ("locking tables", r"lock_table_names|lock_tables$|mysql_lock_tables|lock_schema_name"),
    ("writing rows", r"handler::ha_(write|update|delete)_row|write_record|Write_record::"),
    ("reading rows", r"handler::(ha_)?(index_|rnd_|read_range|multi_range_read)|row_search_mvcc"),
    ("listing the catalog", r"get_all_tables|get_schema_tables_result"),
    ("parsing", r"parse_sql|THD::sql_parser|MYSQLparse|lex_start"),
    ("planning", r"JOIN::(optimize|prepare)|(Query_block|SELECT_LEX|st_select_lex)::prepare"),
    (
        "talking to the client",
        r"my_net_read|net_(flush|read_|write_)|vio_|Protocol\w*::|THD::send_",
    ),
    ("logging in", r"thd_prepare_connection|login_connection|acl_authenticate"),
    ("checking privileges", r"check_(table_access|access|grant)"),
    ("changing the schema in use", r"mysql_change_db"),
    ("writing the redo log", r"log_(writer|flusher|write_up_to|(write|flush)_notifier|closer)"),
    # What is left of a statement.
    ("opening and locking tables", r"open_tables|open_and_lock_tables"),
    ("altering the table", r"mysql_alter_table"),
    ("creating the table", r"mysql_create_(like_)?table|Sql_cmd_create_table"),
    ("dropping the table", r"mysql_rm_table"),
    ("creating or dropping the schema", r"mysql_(create|rm)_db"),
    (
        "executing the query",
        r"Sql_cmd_(dml|insert|update|delete)|handle_(select|query)"
        r"|mysql_(insert|update|delete|select)$",
    ),
    ("starting and ending the statement", r"do_command|dispatch_command"),
    ("running background tasks", r"tpool::|srv_master_|srv_\w+_thread"),
    # glibc has no frame pointers, so a sample inside it may have lost the server's frames.
    (
        "allocating memory",
        r"(__libc_|_int_|c)?(malloc|free|calloc|realloc)|unlink_chunk|operator new",
    ),
    ("opening files", r"do_sys_open|_*(GI_+)?libc_open"),
    ("talking to the client", r"__(libc_)?(recv|send)$|__sys_(recvfrom|sendto)|do_sys_poll"),
    ("switching between threads", r"__futex_|pthread_cond_(signal|broadcast)|do_futex"),
)
_PATTERNS = [re.compile(pattern) for _, pattern in _STAGES]


def stage_of(stack: Stack) -> str:
    rank = min(map(_rank, stack), default=len(_STAGES))
    return _STAGES[rank][0] if rank < len(_STAGES) else UNNAMED


@cache
def _rank(frame: str) -> int:
    return next((i for i, pattern in enumerate(_PATTERNS) if pattern.match(frame)), len(_STAGES))
