-- Mail from the app's own SQL. Only its `security definer` functions reach this schema, and no address can be given.
create schema mail;
grant usage on schema mail to service_role;

create function vibeproof.queue_mail(recipient text, subject text, body text, reply_to text default null) returns void
language plpgsql set search_path = pg_catalog as $$
begin
  if (select count(*) from vibeproof.outbox where sent_at is null and created_at > now() - interval '1 day') >= 1000 then
    raise exception 'Too many messages are waiting. Try again later.';
  end if;
  insert into vibeproof.outbox (recipient, subject, body, reply_to)
  values (recipient, left(regexp_replace(coalesce(subject, ''), '\s+', ' ', 'g'), 200), left(coalesce(body, ''), 20000), left(reply_to, 255));
end $$;

create function mail.send_to_owner(subject text, body text, reply_to text default null) returns void
language sql security definer set search_path = pg_catalog
  return vibeproof.queue_mail('owner', subject, body, reply_to);

-- An account with no confirmed address gets nothing.
create function mail.send_to_user(user_id uuid, subject text, body text) returns void
language sql security definer set search_path = pg_catalog as $$
  select vibeproof.queue_mail(email, subject, body) from auth.users where id = user_id and email_confirmed_at is not null
$$;

-- Makes an account, mails it a link to choose a password, and returns its id. An account that is in use is left alone.
create function mail.invite(address text) returns uuid language plpgsql security definer set search_path = pg_catalog, public as $$
declare
  token constant text := replace(gen_random_uuid()::text, '-', '');
  invited uuid;
begin
  address := lower(trim(address));
  if not exists (select from auth.users where id = auth.uid() and email_confirmed_at is not null) then
    raise exception 'Sign in to invite somebody.';
  elsif address is null or address !~ '^[^@\s]+@[^@\s]+$' or length(address) > 255 then
    raise exception 'That is not an email address.';
  elsif (select count(*) from auth.users where invited_at > now() - interval '1 day') >= 100 then
    raise exception 'Too many invitations today. Try again tomorrow.';
  end if;
  insert into auth.users (email, raw_user_meta_data) values (address, jsonb_build_object('name', split_part(address, '@', 1)))
  on conflict (email) do nothing;
  update auth.users set invited_at = now(), recovery_sent_at = now(), recovery_token = encode(sha256(token::bytea), 'hex')
  where email = address and email_confirmed_at is null and coalesce(invited_at < now() - interval '1 hour', true)
  returning id into invited;
  if invited is not null then
    perform vibeproof.queue_mail(address, 'You are invited', format(
      E'%s has invited you. Follow this link within a week to choose a password:\n\n%s/auth/v1/verify?token=%s&type=recovery',
      auth.email(), current_setting('vibeproof.origin', true), token));
  end if;
  return (select id from auth.users where email = address);
end $$;
