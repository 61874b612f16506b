-- Counts a run against its caller, if both limits allow it. A limit of zero is none.
-- `settled` is a time in microseconds that each run moves on, and that may get a minute ahead of the clock.
local runs, settled = KEYS[1], KEYS[2]
local field, lease, lifetime, most_runs, interval = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5])

local held = most_runs > 0 and redis.call('HLEN', runs) or 0
if most_runs > 0 and held >= most_runs then
  return { false, redis.call('HVALS', runs) }
end
if interval > 0 then
  local seconds, microseconds = unpack(redis.call('TIME'))
  local now = seconds * 1e6 + microseconds
  local settled_at = math.max(tonumber(redis.call('GET', settled) or 0), now) + interval
  if settled_at - now > 60e6 then
    return { false, {} }
  end
  redis.call('SET', settled, string.format('%d', settled_at), 'EX', 61)
end
if most_runs > 0 then
  redis.call('HSET', runs, field, lease)
  redis.call('PEXPIRE', runs, lifetime, held == 0 and 'NX' or 'GT')
end
return { true, {} }
