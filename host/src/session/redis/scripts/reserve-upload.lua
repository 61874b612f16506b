-- Charges an upload to its sender's quota, if it fits. The hash holds "<bytes> <expiry>" by digest.
local uploads = KEYS[1]
local digest, bytes, quota, now, expires, longest = unpack(ARGV)
local used = tonumber(bytes)
local held = redis.call('HGETALL', uploads)
for index = 1, #held, 2 do
  local other_bytes, other_expires = string.match(held[index + 1], '(%d+) (%d+)')
  if tonumber(other_expires) <= tonumber(now) then
    redis.call('HDEL', uploads, held[index])
  elseif held[index] ~= digest then
    used = used + other_bytes
  end
end
if used > tonumber(quota) then
  return 0
end
redis.call('HSET', uploads, digest, bytes .. ' ' .. expires)
redis.call('PEXPIRE', uploads, longest)
return 1
