//! Published apps: on this server, a remote one and Netlify, with their backups, functions and mail.

mod club;
mod functions;
mod mail;
mod netlify;
mod own_server;
mod proxy;
mod stand_ins;
