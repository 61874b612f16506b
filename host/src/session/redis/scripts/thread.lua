-- Opens every script that changes a thread.
-- `thread` holds the description, `m<number>` for each message and `i<id>` for "<number> <digests>".
-- `files` holds `<digest>` for the size, `<digest>:<start>` for each piece and `<digest>:mentions`.
local thread, records, files = KEYS[1], KEYS[2], KEYS[3]
local owner, id, now, lifetime, edition = unpack(ARGV, 1, 5)

local taken = 5
local function argument()
  taken = taken + 1
  return ARGV[taken]
end

local function open()
  local next_message = redis.call('HGET', thread, 'next')
  if not next_message then
    redis.call('HSET', thread, 'owner', owner, 'id', id, 'created', now, 'edition', edition, 'next', 0)
  end
  return tonumber(next_message or 0)
end

local function close()
  redis.call('HSET', thread, 'updated', now)
  for _, key in ipairs(KEYS) do
    redis.call('PEXPIRE', key, lifetime)
  end
end
