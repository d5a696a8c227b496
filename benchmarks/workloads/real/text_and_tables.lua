-- Strings, patterns, sorting, closures, coroutines, errors and the collector.
local state = 42
local function random(limit)
  state = state * 48271 % 2147483647
  return state % limit + 1
end

local words = {}
for i = 1, 300000 do
  words[i] = string.char(96 + random(9), 96 + random(9)):rep(random(3)) .. random(30)
end
local counts, distinct = {}, {}
for word in table.concat(words, " "):gmatch("%a+%d") do
  if not counts[word] then distinct[#distinct + 1] = word end
  counts[word] = (counts[word] or 0) + 1
end
table.sort(distinct, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
print(#distinct, distinct[1], counts[distinct[1]])

local function tree(depth)
  return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end
local function walk(node)
  coroutine.yield(#node)
  for _, child in ipairs(node) do walk(child) end
end
local edges = 0
for count in coroutine.wrap(function() walk(tree(17)) end) do edges = edges + count end
print(edges)

local Vector = {}
Vector.__add = function(a, b) return setmetatable({ x = a.x + b.x, y = a.y + b.y }, Vector) end
local sum = setmetatable({ x = 0, y = 0 }, Vector)
for i = 1, 500000 do sum = sum + { x = math.sin(i), y = 1 / i } end
print(string.format("%.6f %.6f", sum.x, sum.y))

local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
print(fibonacci(32), pcall(function() error({}, 0) end) == false, load("return 7 // 2, 7 / 2, 1 << 62")())
