-- The same as peers_transaction.sql: the same text, on a table with 10,000 rows.

local uniform = sysbench.rand.uniform
local connection

function thread_init()
   connection = sysbench.sql.driver():connect()
   connection:query("USE many_0")
end

function event()
   local id = uniform(1, 10000)
   connection:query("BEGIN")
   connection:query("SELECT k FROM mt_0 WHERE id=" .. id .. " FOR UPDATE")
   connection:query("UPDATE mt_0 SET k=" .. uniform(1, 1000000) .. " WHERE id=" .. id)
   connection:query("SELECT c FROM mt_0 WHERE id=" .. uniform(1, 10000))
   connection:query("COMMIT")
end
