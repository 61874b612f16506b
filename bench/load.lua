-- For wrk: sends a request again and again, each time on a new thread, and checks every reply.
-- Arguments: method, path, a file with the body, the text to count, its count, the text that ends a run.
-- "%ID%" in the path or body becomes an id that no other request has.
local method, path, body, token, tokens, last
local sent = 0
local prefix = string.format("%x-%x-", os.time(), math.floor(os.clock() * 1e9)) .. "0000000000"
whole, broken = 0, 0

function init(arguments)
  method, path, token, tokens, last = arguments[1], arguments[2], arguments[4], tonumber(arguments[5]), arguments[6]
  body = io.open(arguments[3]):read("*a")
end

function request()
  sent = sent + 1
  local id = prefix .. sent
  local headers = { ["Content-Type"] = "application/json" }
  return wrk.format(method, (path:gsub("%%ID%%", id)), headers, method ~= "GET" and (body:gsub("%%ID%%", id)) or nil)
end

function response(status, _, reply)
  local count, at = 0, 0
  while token ~= "" do
    at = reply:find(token, at + 1, true)
    if not at then break end
    count = count + 1
  end
  if status == 200 and count == tokens and reply:find(last, 1, true) then whole = whole + 1 else broken = broken + 1 end
end

local worker
function setup(thread) worker = thread end

function done(summary)
  local lost = summary.errors.connect + summary.errors.read + summary.errors.write
  io.write(string.format("whole=%d broken=%d\n", worker:get("whole"), worker:get("broken") + lost))
end
