-- Every table that can hold what people entered, as one JSON value, in the shape of `Table`.
select coalesce(json_agg(json_build_object(
  'id', c.oid::bigint,
  'name', case n.nspname when 'public' then c.relname::text else n.nspname || '.' || c.relname end,
  'sql_name', format('%I.%I', n.nspname, c.relname),
  'columns', (select coalesce(json_agg(json_build_object(
      'number', a.attnum,
      'name', a.attname,
      'type_id', a.atttypid::bigint,
      'has_parts', t.typcategory in ('S', 'A') or t.typname in ('json', 'jsonb'),
      'is_key', exists (select from pg_constraint k where k.conrelid = c.oid and k.contype = 'p' and a.attnum = any (k.conkey)),
      'is_reference', exists (select from pg_constraint k where k.conrelid = c.oid and k.contype = 'f' and a.attnum = any (k.conkey)),
      'is_derived', a.attgenerated <> '',
      'is_automatic', a.attidentity <> ''
        or coalesce(pg_get_expr(d.adbin, d.adrelid) ~* 'nextval|random_uuid|uuid_generate|now\(\)|current_timestamp', false)
    ) order by a.attnum), '[]')
    from pg_attribute a join pg_type t on t.oid = a.atttypid
    left join pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
    where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped)
) order by c.oid), '[]')
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.relkind in ('r', 'p') and not c.relispartition
  and n.nspname not in ('vibeproof', 'information_schema') and n.nspname !~ '^pg_'
