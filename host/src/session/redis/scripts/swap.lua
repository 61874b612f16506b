-- A value that may be absent travels as '' or, if present, behind a '='.
local function swap(key, field, expected, value)
  local current = redis.call('HGET', key, field)
  if (current and '=' .. current or '') ~= expected then
    return 0
  end
  if value == '' then
    redis.call('HDEL', key, field)
  else
    redis.call('HSET', key, field, string.sub(value, 2))
  end
  return 1
end
