-- Prepares a new database. The superuser never connects to it again, since the app's code could run as that user.
create schema extensions;
create extension pgcrypto schema extensions;
create extension "uuid-ossp" schema extensions;
revoke create on schema public from public;
alter schema public owner to :owner;
grant usage on schema public, extensions to anon, authenticated, service_role;
grant all on schema extensions to :owner;

set client_min_messages = error;
create publication supabase_realtime;
alter publication supabase_realtime owner to :owner;

create schema vibeproof_guard;
create function vibeproof_guard.refuse_other_extensions() returns event_trigger
language plpgsql set search_path = pg_catalog as $$
declare
  allowed constant text[] := '{plpgsql, pgcrypto, uuid-ossp, citext, pg_trgm, btree_gist, btree_gin, unaccent, hstore, ltree, fuzzystrmatch, intarray}';
  other text := (select extname from pg_extension where extname <> all (allowed) limit 1);
begin
  if other is not null then
    raise exception 'the extension "%" is not allowed', other using hint = 'Allowed: ' || array_to_string(allowed[2:], ', ');
  end if;
end $$;
create event trigger vibeproof_extensions on ddl_command_end when tag in ('CREATE EXTENSION')
  execute function vibeproof_guard.refuse_other_extensions();
