import { createClient } from "@supabase/supabase-js";

// Vibeproof serves the back end on the app's own origin. Set the two variables to use hosted Supabase.
export const supabase = createClient(
  import.meta.env.VITE_SUPABASE_URL ?? location.origin,
  import.meta.env.VITE_SUPABASE_PUBLISHABLE_KEY ?? "sb_publishable_vibeproof",
);
