-- Before the seed, notes the keys that are there. After it, notes each row with another key. The key is the first column.
create procedure vibeproof.note_samples(is_after_seed boolean) language plpgsql set search_path = pg_catalog as $$
declare
  it record;
begin
  create temporary table if not exists keys_before_seed (relation regclass, key jsonb) on commit drop;
  for it in
    select c.oid::regclass as relation, (select attname from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum limit 1) as key
    from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'p') and not relispartition and nspname not in ('vibeproof', 'information_schema') and nspname !~ '^pg_'
      and c.oid <> 'storage.buckets'::regclass
  loop
    execute format(case when is_after_seed
      then 'insert into vibeproof.samples select $1, to_jsonb(t.*) from %s t
            where not exists (select from pg_temp.keys_before_seed where relation = $1 and key = to_jsonb(t.*) -> $2)'
      else 'insert into pg_temp.keys_before_seed select $1, to_jsonb(t.*) -> $2 from %s t' end, it.relation)
    using it.relation, it.key::text;
  end loop;
end $$;

-- Deletes the samples that nobody has changed and that no remaining row refers to. Triggers must be off.
create procedure vibeproof.delete_samples() language plpgsql set search_path = pg_catalog as $$
declare
  sampled regclass;
  unreferenced text;
  deleted bigint;
  has_deleted boolean := true;
begin
  -- A column that a later migration dropped or renamed says nothing.
  update vibeproof.samples set content = content - array(
    select jsonb_object_keys(content) except select attname::text from pg_attribute where attrelid = relation and not attisdropped);
  while has_deleted loop
    has_deleted := false;
    for sampled in select oid from pg_class where oid in (select relation from vibeproof.samples) loop
      select coalesce(string_agg(format(' and not exists (select from %s r where %s)', conrelid::regclass, (
          select string_agg(format('r.%I = t.%I', own.attname, other.attname), ' and ')
          from unnest(conkey, confkey) pair (own_number, other_number)
          join pg_attribute own on (own.attrelid, own.attnum) = (conrelid, own_number)
          join pg_attribute other on (other.attrelid, other.attnum) = (confrelid, other_number))), ''), '')
      into unreferenced from pg_constraint where contype = 'f' and confrelid = sampled;
      execute format('delete from %s t where exists (select from vibeproof.samples s
        where s.relation = $1 and s.content <> ''{}'' and to_jsonb(t.*) @> s.content) %s', sampled, unreferenced) using sampled;
      get diagnostics deleted = row_count;
      has_deleted := has_deleted or deleted > 0;
    end loop;
  end loop;
end $$;
