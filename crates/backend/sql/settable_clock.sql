-- Only in a check's database: now() reads the check's clock, also in defaults and security definer functions.
alter function pg_catalog.now() rename to real_now;
create function pg_catalog.now() returns timestamptz language sql stable parallel safe
  return coalesce(nullif(current_setting('vibeproof.now', true), '')::timestamptz, pg_catalog.real_now());
