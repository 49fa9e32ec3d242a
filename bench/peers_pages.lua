-- Sends one page after another, each on a new connection. In the file, the byte 30 follows each
-- statement, and one more ends a page.

sysbench.cmdline.options = {pages = {"The file of pages"}}

local driver
local pages = {{}}

function thread_init()
   driver = sysbench.sql.driver()
   for statement in io.open(sysbench.opt.pages):read("*a"):gmatch("([^\30]*)\30") do
      table.insert(statement == "" and pages or pages[#pages], statement == "" and {} or statement)
   end
   table.remove(pages)
end

function event()
   local connection = driver:connect()  -- Its reconnect crashes with MariaDB's connector.
   for _, statement in ipairs(pages[sysbench.rand.uniform(1, #pages)]) do
      connection:query(statement)
   end
   connection:disconnect()
end
