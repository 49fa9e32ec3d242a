# An installer, which expects to have the server to itself.

CREATE DATABASE IF NOT EXISTS helpdesk CHARACTER SET utf8mb4;
CREATE USER IF NOT EXISTS 'helpdesk'@'localhost' IDENTIFIED BY 'open-sesame';
GRANT ALL PRIVILEGES ON helpdesk.* TO 'helpdesk'@'localhost';
FLUSH PRIVILEGES;
SET GLOBAL max_connect_errors = 4242;

use helpdesk

create table agent (
  id int auto_increment primary key,
  name varchar(40) not null unique  -- a comment; with a semicolon
);

create table ticket (
  id int auto_increment primary key,
  agent_id int,
  subject varchar(100) not null,
  urgency int not null default 1,
  obsolete int,
  foreign key (agent_id) references agent (id) on delete set null
);

create table old_ticket like ticket;
rename table old_ticket to archive;
create table scratch (i int); drop table scratch;
alter table ticket drop column obsolete, add column closed_on date;
create index by_urgency on ticket (urgency, closed_on);

insert into agent (name) values ("Noor"), ('Pat');
set @pat = (select id from agent where name = 'Pat');
insert into ticket (agent_id, subject) values (@pat, 'Welcome # not a comment');
update ticket set urgency = 3;

delimiter |

create function weight(urgency int) returns int deterministic return urgency * 10|

create procedure close_all(in who int)
begin
  declare today date default current_date;
  update helpdesk.ticket set closed_on = today where agent_id = who;
end|

# The order of these two is neither that of their names nor that of their creation.
create trigger a_double before insert on ticket for each row set new.urgency = new.urgency * 2|
create trigger b_raise before insert on ticket for each row precedes a_double
begin
  set new.urgency = new.urgency % 100 + 1;
end|

delimiter ;

# The first view by name needs the second, which needs a function.
create view open_ticket as
  select id, subject, weight(urgency) as weight from ticket where closed_on is null;
create view hot_ticket as select id, subject from open_ticket where weight > 20;

create event tidy on schedule every 1 day starts '2037-01-01 00:00:00' enable
  do delete from ticket where closed_on is not null;

select 'Installed.' as message
