-- What the server keeps for itself. No role of the API can reach this schema.
create schema vibeproof;

create table vibeproof.migrations (
  name text primary key,
  text text not null
);

create table vibeproof.file_contents (
  id uuid primary key references storage.objects on delete cascade,
  bytes bytea not null
);

create table vibeproof.outbox (
  id bigint generated always as identity primary key,
  recipient text not null,
  subject text not null,
  body text not null,
  reply_to text,
  created_at timestamptz not null default now(),
  -- The rest is for a published app, which delivers its mail.
  send_after timestamptz not null default '-infinity',
  sent_at timestamptz,
  failure text
);

-- The rows that a preview's seed added, so that they can be told from what people entered.
create table vibeproof.samples (
  relation regclass not null,
  content jsonb not null
);

create unlogged table vibeproof.attempts (
  key text primary key,
  count bigint not null,
  since timestamptz not null
);

-- The arguments are the columns of the primary key. Nothing else is sent, so each subscriber reads the row as themselves.
create function vibeproof.notify_change() returns trigger language plpgsql set search_path = pg_catalog as $$
declare
  changed jsonb := to_jsonb(case tg_op when 'DELETE' then old else new end);
  key jsonb := (select coalesce(jsonb_object_agg(name, changed -> name), '{}') from unnest(tg_argv) name);
begin
  perform pg_notify('vibeproof_changes', json_build_object('table', tg_table_name, 'event', tg_op, 'key', key)::text);
  return null;
end $$;

-- Gives that trigger to just the tables that the migrations have put in the publication.
create procedure vibeproof.follow_publication() language plpgsql set search_path = pg_catalog as $$
declare
  relation regclass;
begin
  for relation in select tgrelid from pg_trigger where tgname = 'vibeproof_changes' and tgparentid = 0 loop
    execute format('drop trigger vibeproof_changes on %s', relation);
  end loop;
  for relation in select prrelid from pg_publication_rel join pg_publication p on p.oid = prpubid where pubname = 'supabase_realtime' loop
    execute format(
      'create trigger vibeproof_changes after insert or update or delete on %s for each row execute function vibeproof.notify_change(%s)',
      relation,
      (select string_agg(quote_literal(attname), ', ') from pg_index join pg_attribute on attrelid = indrelid and attnum = any (indkey)
       where indrelid = relation and indisprimary));
  end loop;
end $$;
