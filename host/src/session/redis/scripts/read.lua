-- One step of reading a thread. Gives the edition, the next number, the messages and, in the last step, the records.
local thread, records = KEYS[1], KEYS[2]
local known_edition, known_next, room = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
-- Charged for each number, so that a step over short or removed messages ends too.
local lookup_bytes = 256

local edition, last = unpack(redis.call('HMGET', thread, 'edition', 'next'))
if not edition then
  return false
end
local messages = {}
for number = edition == known_edition and known_next or 0, last - 1 do
  if room <= 0 then
    return { edition, number, messages, false }
  end
  local json = redis.call('HGET', thread, 'm' .. number)
  if json then
    table.insert(messages, json)
  end
  room = room - lookup_bytes - (json and #json or 0)
end
return { edition, last, messages, redis.call('HGETALL', records) }
