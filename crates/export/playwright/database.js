// The tests sign up and write, and each needs an empty database. So they run only on a back end on this machine.
const { VITE_SUPABASE_URL: address = "", VITE_SUPABASE_PUBLISHABLE_KEY: key, RESET_COMMAND: reset } = process.env;

if (!/^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?\/?$/.test(address) || !key || !reset) {
  throw new Error(
    "These tests need a Supabase on this machine whose data may be erased. Set VITE_SUPABASE_URL, " +
      "VITE_SUPABASE_PUBLISHABLE_KEY and RESET_COMMAND in the environment, as the README beside the tests says.",
  );
}
