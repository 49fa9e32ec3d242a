-- The least that sysbench can do for each statement: no tables of its own, no transaction.

sysbench.cmdline.options = {
   before = {"The statement, or its part before the number", ""},
   after = {"Its part after the number; if empty, there is no number", ""},
}

local connection, before, after
local number = 0

function thread_init()
   connection = sysbench.sql.driver():connect()
   before, after = sysbench.opt.before, sysbench.opt.after
end

function event()
   if after == "" then
      connection:query(before)
   else
      number = number + 1
      connection:query(before .. number .. after)
   end
end
