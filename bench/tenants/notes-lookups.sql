-- For --mode metadata --query: one tenant's routines, unsorted and sorted.
SELECT routine_name FROM information_schema.routines WHERE routine_schema = '{schema}';
SELECT routine_name FROM information_schema.routines WHERE routine_schema = '{schema}' ORDER BY 1;
