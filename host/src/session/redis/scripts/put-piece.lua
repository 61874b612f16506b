-- Sets a field, and has the key last at least so many milliseconds more. Zero leaves its lifetime alone.
local field, value, lifetime = ARGV[1], ARGV[2], tonumber(ARGV[3])
redis.call('HSET', KEYS[1], field, value)
if lifetime > 0 and redis.call('PTTL', KEYS[1]) < lifetime then
  redis.call('PEXPIRE', KEYS[1], ARGV[3])
end
