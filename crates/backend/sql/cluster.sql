-- What all apps on a server share. Any number of processes may run this at once.
select pg_advisory_xact_lock(hashtext('vibeproof cluster'));

do $$
declare
  name text;
begin
  -- The last three exist only so that grants in exported projects have someone to name.
  foreach name in array '{anon, authenticated, service_role, supabase_admin, supabase_auth_admin, supabase_storage_admin}'::text[] loop
    if to_regrole(name) is null then
      execute format('create role %I nologin noinherit %s', name, case name when 'service_role' then 'bypassrls' else '' end);
    end if;
  end loop;
end $$;

create schema if not exists vibeproof_backend;

-- A row is added once its database is ready.
create table if not exists vibeproof_backend.databases (
  name text primary key,
  role text not null,
  password text not null,
  jwt_secret text not null,
  -- A fingerprint of its rows as they were made, until a person is found to have changed them.
  samples text,
  -- When it was made, migrated or taken into use again.
  used_at timestamptz not null default clock_timestamp()
);
