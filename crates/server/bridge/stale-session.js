// Runs in every app that has a back end. When another database takes the place of the one that a person signed in to,
// supabase-js would go on sending the old token, and every request would fail until it expired.
(async () => {
  for (const key of Object.keys(localStorage).filter((name) => /^sb-.+-auth-token$/.test(name))) {
    const stored = localStorage.getItem(key);
    /** @type {{ access_token?: string, expires_at?: number } | null} */
    const session = JSON.parse(stored ?? "null");
    // supabase-js renews one that is about to expire, and signs out by itself if that fails.
    if ((session?.expires_at ?? 0) < Date.now() / 1000 + 60) continue;
    const response = await fetch("/auth/v1/user", { headers: { authorization: `Bearer ${session?.access_token}` } });
    if (response.status === 403 && localStorage.getItem(key) === stored) {
      localStorage.removeItem(key);
      location.reload();
    }
  }
})().catch(() => {});
