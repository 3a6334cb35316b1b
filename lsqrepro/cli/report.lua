-- A pandoc filter for report.md: pandoc report.md -L report.lua -o report.docx (or report.pdf)
-- It keeps each table on one page, and each caption or label with its table, equation or figure.

local LINE_WIDTH = FORMAT == "latex" and 102 or 92 -- characters of a 10 pt font
local MIN_WRAPPED_WIDTH = 18 -- characters. A narrower column would break its numbers
local MIN_LINE_WIDTH = 70 -- characters of a wide font
local MAX_EQUATION_LENGTH = 107 -- characters of LaTeX source
local MAX_UNBROKEN_LINES = 45 -- about one page
local CELL_PADDING = 3 -- characters
local WORD_ALIGNMENTS = { AlignRight = "right", AlignCenter = "center" }
local WORD_CELL_TAGS =
  '--><w:p><w:pPr><w:pStyle w:val="Compact"/><w:keepNext/><w:keepLines/><w:jc w:val="%s"/></w:pPr>'
local WORD_SPACER = '<w:p><w:pPr><w:spacing w:after="0" w:line="160" w:lineRule="exact"/></w:pPr></w:p>'
local XML_ESCAPES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" }
-- Start a new page unless the material in box 0 fits on this one.
local LATEX_PAGE_BREAK = [[
\par\penalty0\relax
\ifdim\dimexpr\ht0+\dp0+2\baselineskip>\dimexpr\pagegoal-\pagetotal\relax
\ifdim\ht0<\textheight\newpage\fi\fi]]

local function get_first_inline_type(block)
  return block and block.t == "Para" and block.content[1].t
end

local function is_label(block)
  local first = get_first_inline_type(block)
  return (first == "Emph" or first == "Strong") and #block.content == 1
end

local function keeps_with_next(block, next_block)
  if not next_block then
    return false
  end
  local precedes_item = next_block.t == "Table" or get_first_inline_type(next_block) == "Math"
  return get_first_inline_type(block) == "Image" or (is_label(block) and precedes_item)
end

local function get_rows(table)
  return table.head.rows .. table.bodies[1].body
end

-- Size each column by its longest cell, and wrap the widest columns until the table fits.
local function fit_columns(table)
  local lengths = {}
  for column in ipairs(table.colspecs) do
    lengths[column] = 0
    for _, row in ipairs(get_rows(table)) do
      local text = pandoc.utils.stringify(row.cells[column].contents)
      lengths[column] = math.max(lengths[column], utf8.len(text) + CELL_PADDING)
    end
  end
  for max_width = LINE_WIDTH, MIN_WRAPPED_WIDTH, -1 do
    local total = 0
    for _, length in ipairs(lengths) do
      total = total + math.min(length, max_width)
    end
    if total <= LINE_WIDTH then
      local colspecs = {}
      for column, colspec in ipairs(table.colspecs) do
        local width = math.min(lengths[column], max_width) / math.max(total, MIN_LINE_WIDTH)
        colspecs[column] = { colspec[1], width }
      end
      table.colspecs = colspecs
      break
    end
  end
  return table
end

-- The notebooks wrap equations for a phone. Rejoin the lines that fit on a page.
local function join_equation_lines(equation)
  local lines = {}
  for line in equation.text:gmatch("[^\n]+") do
    local terms = line:match("^\\qquad {}(.*)")
    if terms and #lines > 0 and #lines[#lines] + #terms <= MAX_EQUATION_LENGTH then
      lines[#lines] = lines[#lines]:gsub(" \\\\$", "") .. terms
    else
      lines[#lines + 1] = line
    end
  end
  if FORMAT == "latex" and #lines > MAX_UNBROKEN_LINES then
    -- An array cannot continue on the next page, so replace its first and last lines.
    local body = table.concat(lines, "\n&", 2, #lines - 1)
    return pandoc.RawInline("latex", "{\\allowdisplaybreaks\\begin{align*}&" .. body .. "\\end{align*}}")
  end
  equation.text = table.concat(lines, "\n")
  return equation
end

local function make_word_run(inline)
  local text = pandoc.utils.stringify(inline):gsub("[&<>]", XML_ESCAPES)
  local run = '<w:r><w:rPr><w:sz w:val="20"/></w:rPr><w:t xml:space="preserve">%s</w:t></w:r>'
  return pandoc.RawInline("openxml", run:format(text))
end

-- Word keeps a table on one page if every row is marked "keep with next".
-- pandoc cannot set that, so we comment out its opening tags of each cell and write our own.
local function keep_word_rows_together(table)
  for _, row in ipairs(get_rows(table)) do
    for column, cell in ipairs(row.cells) do
      local tags = WORD_CELL_TAGS:format(WORD_ALIGNMENTS[table.colspecs[column][1]] or "left")
      local paragraph = pandoc.Plain(pandoc.utils.blocks_to_inlines(cell.contents))
      paragraph = paragraph:walk({ Str = make_word_run, Space = make_word_run })
      paragraph.content:insert(1, pandoc.RawInline("openxml", tags))
      cell.contents = { pandoc.RawBlock("openxml", "<!--"), paragraph }
    end
  end
  return table
end

local function lay_out_word(blocks)
  for index, block in ipairs(blocks) do
    if block.t == "Table" then
      local spacer = pandoc.RawBlock("openxml", WORD_SPACER)
      blocks[index] = pandoc.Div({ keep_word_rows_together(block), spacer })
    elseif keeps_with_next(block, blocks[index + 1]) then
      -- Both of these built-in styles are marked "keep with next".
      local style = is_label(block) and "Table Caption" or "Captioned Figure"
      blocks[index] = pandoc.Div(block, { ["custom-style"] = style })
    end
  end
  return blocks
end

-- Typeset each item twice: first into a box with its label, only to measure them.
local function lay_out_latex(blocks)
  local output = pandoc.List()
  for index, block in ipairs(blocks) do
    local previous = blocks[index - 1]
    local has_label = previous and keeps_with_next(previous, block)
    local is_long_table = block.t == "Table" and #get_rows(block) > MAX_UNBROKEN_LINES
    if (has_label or block.t == "Table") and not is_long_table then
      local start = has_label and #output or #output + 1
      local has_header = start > 1 and output[start - 1].t == "Header"
      output:insert(has_header and start - 1 or start, pandoc.Div({
        pandoc.RawBlock("latex", "\\setbox0\\vbox{" .. (has_header and "\\vskip3\\baselineskip" or "")),
        has_label and previous or pandoc.Plain({}),
        block,
        pandoc.RawBlock("latex", "}" .. LATEX_PAGE_BREAK),
      }))
    end
    output:insert(block)
  end
  return output
end

function Pandoc(document)
  local lay_out = ({ docx = lay_out_word, latex = lay_out_latex })[FORMAT]
  if lay_out then
    local body = pandoc.Div(document.blocks):walk({ Table = fit_columns, Math = join_equation_lines })
    document.blocks = lay_out(body.content)
  end
  return document
end
