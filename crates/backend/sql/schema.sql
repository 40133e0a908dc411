-- The schema `public` as one JSON value, in the shape of `Schema`.
with column_names as not materialized (select attrelid, attnum, attname from pg_attribute)
select json_build_object(
  'relations', (select coalesce(json_object_agg(c.relname, json_build_object(
    'is_view', c.relkind in ('v', 'm'),
    'skips_policies', c.relkind in ('v', 'm') and not coalesce((select option_value::boolean
      from pg_options_to_table(c.reloptions) where option_name = 'security_invoker'), false),
    'is_published', exists (select from pg_publication_rel where prrelid = c.oid),
    'columns', (select coalesce(json_agg(json_build_object(
        'name', a.attname,
        'type_name', t.typname,
        'is_nullable', not a.attnotnull,
        'default', pg_get_expr(d.adbin, d.adrelid),
        'enum_labels', array(select enumlabel from pg_enum where enumtypid = t.oid order by enumsortorder),
        'is_generated', a.attidentity <> '' or a.attgenerated <> ''
      ) order by a.attnum), '[]')
      from pg_attribute a join pg_type t on t.oid = a.atttypid
      left join pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
      where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped),
    'primary_key', array(select attname from pg_constraint k, unnest(k.conkey) with ordinality key (number, place), column_names
      where k.conrelid = c.oid and k.contype = 'p' and attrelid = c.oid and attnum = number order by place),
    'granted', array(select distinct verb from unnest('{select,insert,update,delete}'::text[]) verb, unnest('{anon,authenticated}'::name[]) who
      where case verb when 'delete' then has_table_privilege(who, c.oid, verb) else has_any_column_privilege(who, c.oid, verb) end),
    'unique_keys', (select coalesce(json_agg(array(select attname from column_names
        where attrelid = c.oid and attnum = any ((i.indkey::int2[])[0:i.indnkeyatts - 1]) order by attname)), '[]')
      from pg_index i where i.indrelid = c.oid and i.indisunique and i.indpred is null and i.indexprs is null),
    'sources', array(select distinct case when source.relnamespace = c.relnamespace then source.relname else source.oid::regclass::text end
      from pg_rewrite r
      join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = r.oid and d.refclassid = 'pg_class'::regclass
      join pg_class source on source.oid = d.refobjid and source.oid <> c.oid
      where r.ev_class = c.oid)
  )), '{}') from pg_class c where c.relnamespace = 'public'::regnamespace and c.relkind in ('r', 'p', 'v', 'm') and not c.relispartition),

  'foreign_keys', (select coalesce(json_agg(json_build_object(
    'name', k.conname,
    'table', own.relname,
    'columns', array(select attname from unnest(k.conkey) with ordinality key (number, place), column_names
      where attrelid = k.conrelid and attnum = number order by place),
    'target', case when target.relnamespace = k.connamespace then target.relname else target.oid::regclass::text end,
    'target_columns', array(select attname from unnest(k.confkey) with ordinality key (number, place), column_names
      where attrelid = k.confrelid and attnum = number order by place),
    'is_unique', exists (select from pg_constraint u where u.conrelid = k.conrelid and u.contype in ('p', 'u') and u.conkey <@ k.conkey)
  ) order by k.conname), '[]')
  from pg_constraint k join pg_class own on own.oid = k.conrelid join pg_class target on target.oid = k.confrelid
  where k.contype = 'f' and k.connamespace = 'public'::regnamespace and k.conparentid = 0),

  'buckets', array(select id from storage.buckets order by id),

  'functions', (select coalesce(json_agg(json_build_object(
    'name', p.proname,
    'parameters', (select coalesce(json_agg(json_build_object(
        'name', coalesce(name, ''), 'type_name', format_type(type, null), 'is_variadic', mode = 'v',
        'enum_labels', array(select enumlabel from pg_enum where enumtypid = type order by enumsortorder),
        'has_default', place > p.pronargs - p.pronargdefaults
      ) order by place), '[]')
      from (select name, type, coalesce(mode, 'i') as mode, row_number() over (order by number) as place
        from unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargnames, p.proargmodes) with ordinality arguments (type, name, mode, number)
        where coalesce(mode, 'i') in ('i', 'b', 'v')) inputs),
    'returns_set', p.proretset,
    'returns_void', t.typname = 'void',
    'returns_rows', t.typtype = 'c' or coalesce(p.proargmodes && '{o,b,t}', false),
    'returns_relation', (select relname from pg_class where oid = t.typrelid and relnamespace = p.pronamespace),
    'is_volatile', p.provolatile = 'v',
    'is_granted', has_function_privilege('anon', p.oid, 'execute') or has_function_privilege('authenticated', p.oid, 'execute'),
    'is_security_definer', p.prosecdef
  ) order by p.proname), '[]')
  from pg_proc p join pg_type t on t.oid = p.prorettype
  where p.pronamespace = 'public'::regnamespace and p.prokind = 'f' and t.typname not in ('trigger', 'event_trigger')
    and not exists (select from pg_depend where classid = 'pg_proc'::regclass and objid = p.oid and deptype = 'e'))
)
