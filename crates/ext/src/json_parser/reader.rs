//! A document's structure. Elements wait on a stack, so that each Array and Hash is made once, at its full size.

use super::Config;
use boule_vm::{Array, FALSE, Hash, NIL, Result, TRUE, Value, Vm, known_class, sym};
use std::sync::atomic::Ordering::Relaxed;

/// More elements than this wait in the heap, where they count towards its limit.
const MOST_UNROOTED: usize = 1 << 16;

pub(super) struct Reader<'a> {
    pub text: &'a [u8],
    /// Never past the end of `text`.
    pub at: usize,
    pub config: Config,
    pub unescaped: Vec<u8>,
    /// Takes the place of `waiting` before the first safepoint.
    rooted: Option<Array>,
    waiting: Vec<Value>,
    depth: i64,
}

impl<'a> Reader<'a> {
    pub fn new(vm: &Vm, text: &'a [u8], config: Config) -> Self {
        let rooted = (config.on_load.is_some() || config.decimal.is_some()).then(|| Array::new(vm));
        Self { text, at: 0, config, unescaped: Vec::new(), rooted, waiting: Vec::with_capacity(128), depth: 0 }
    }

    pub fn document(&mut self, vm: &mut Vm) -> Result<Value> {
        let value = self.value(vm)?;
        self.skip_space(vm)?;
        if self.at < self.text.len() { Err(self.error(vm, "unexpected token at end of stream {}")) } else { Ok(value) }
    }

    /// Zero at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(0)
    }

    #[inline]
    pub fn take(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        self.at += usize::from(is_there);
        is_there
    }

    #[inline]
    fn skip_space(&mut self, vm: &Vm) -> Result<()> {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\n' | b'\r' => self.at += 1,
                b'/' => self.skip_comment(vm)?,
                _ => return Ok(()),
            }
        }
    }

    #[cold]
    fn skip_comment(&mut self, vm: &Vm) -> Result<()> {
        self.at += match &self.text[self.at..] {
            rest @ [_, b'/', ..] => rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len()),
            [_, b'*', rest @ ..] => match rest.windows(2).position(|pair| pair == b"*/") {
                Some(length) => length + 4,
                None => return Err(self.error(vm, "unterminated comment, expected closing '*/'")),
            },
            _ => return Err(self.error(vm, "unexpected token {}")),
        };
        Ok(())
    }

    fn word(&mut self, vm: &Vm, spelling: &[u8], is_allowed: bool, value: Value) -> Result<Value> {
        if !is_allowed || !self.text[self.at..].starts_with(spelling) {
            return Err(self.error(vm, "unexpected token {}"));
        }
        self.at += spelling.len();
        Ok(value)
    }

    fn value(&mut self, vm: &mut Vm) -> Result<Value> {
        self.skip_space(vm)?;
        let allow_nan = self.config.allow_nan;
        let value = match self.peek() {
            b'"' => self.string(vm, false),
            b'-' if self.text[self.at..].starts_with(b"-Infinity") => {
                self.word(vm, b"-Infinity", allow_nan, vm.float(f64::NEG_INFINITY))
            }
            b'-' | b'0'..=b'9' => self.number(vm),
            b'[' => self.array(vm),
            b'{' => self.object(vm),
            b'n' => self.word(vm, b"null", true, NIL),
            b't' => self.word(vm, b"true", true, TRUE),
            b'f' => self.word(vm, b"false", true, FALSE),
            b'N' => self.word(vm, b"NaN", allow_nan, vm.float(f64::NAN)),
            b'I' => self.word(vm, b"Infinity", allow_nan, vm.float(f64::INFINITY)),
            0 => Err(self.error(vm, "unexpected end of input")),
            _ => Err(self.error(vm, "unexpected character: {}")),
        }?;
        if self.config.freeze {
            value.freeze();
        }
        self.loaded(vm, value)
    }

    #[inline]
    fn loaded(&self, vm: &mut Vm, value: Value) -> Result<Value> {
        self.config.on_load.map_or(Ok(value), |callback| vm.send(callback, sym!("call"), &[value]))
    }

    #[inline]
    fn push(&mut self, vm: &Vm, value: Value) -> Result<()> {
        match self.rooted {
            Some(stack) => stack.push(vm, value)?,
            None => self.waiting.push(value),
        }
        Ok(())
    }

    fn root(&mut self, vm: &Vm) {
        if self.rooted.is_none() {
            self.rooted = Some(Array::from_slice(vm, &std::mem::take(&mut self.waiting)));
        }
    }

    /// Between two elements.
    #[inline]
    fn poll(&mut self, vm: &mut Vm) -> Result<()> {
        if vm.interrupts().pending.load(Relaxed) == 0 && self.waiting.len() < MOST_UNROOTED {
            return Ok(());
        }
        self.root(vm);
        vm.poll()
    }

    fn height(&self) -> usize {
        self.rooted.map_or(self.waiting.len(), Array::len)
    }

    fn waiting_at(&self, index: usize) -> Value {
        self.rooted.map_or_else(|| self.waiting[index], |stack| stack.at(index as i64))
    }

    /// Steps into a collection, and gives the height of the stack.
    fn open(&mut self, vm: &Vm) -> Result<usize> {
        (self.at, self.depth) = (self.at + 1, self.depth + 1);
        self.skip_space(vm)?;
        let is_empty = matches!(self.peek(), b']' | b'}');
        if self.config.max_nesting != 0 && self.depth > self.config.max_nesting && !is_empty {
            let message = format!("nesting of {} is too deep", self.depth);
            return Err(vm.error(known_class!(JSON::NestingError), message));
        }
        vm.check_machine_stack().map(|()| self.height())
    }

    fn close(&mut self, height: usize) {
        self.depth -= 1;
        self.waiting.truncate(height);
        self.rooted.inspect(|stack| stack.truncate(height));
    }

    /// After an element: whether another follows.
    #[inline]
    fn has_more(&mut self, vm: &Vm, closer: u8, problem: &str) -> Result<bool> {
        self.skip_space(vm)?;
        if self.take(b',') {
            self.skip_space(vm)?;
            return Ok(!(self.config.allow_trailing_comma && self.take(closer)));
        }
        if self.take(closer) { Ok(false) } else { Err(self.error(vm, problem)) }
    }

    fn array(&mut self, vm: &mut Vm) -> Result<Value> {
        let height = self.open(vm)?;
        let mut has_more = !self.take(b']');
        while has_more {
            let element = self.value(vm)?;
            self.push(vm, element)?;
            self.poll(vm)?;
            has_more = self.has_more(vm, b']', "expected ',' or ']' after array value")?;
        }
        let elements = &self.rooted.map_or(&self.waiting[..], |stack| stack.as_slice(vm))[height..];
        let array = match elements.len() {
            ..MOST_UNROOTED => Array::from_slice(vm, elements),
            count => Array::with_capacity(vm, count).and_then(|array| array.extend(vm, elements).map(|()| array))?,
        };
        self.close(height);
        Ok(array.into())
    }

    fn object(&mut self, vm: &mut Vm) -> Result<Value> {
        let (start, height) = (self.at, self.open(vm)?);
        let mut has_more = !self.take(b'}');
        while has_more {
            if self.peek() != b'"' {
                let is_first = self.height() == height;
                return Err(self
                    .error(vm, if is_first { "expected object key, got {}" } else { "expected object key, got: {}" }));
            }
            let key = self.string(vm, true)?;
            let key = self.loaded(vm, key)?;
            self.push(vm, key)?;
            self.skip_space(vm)?;
            if !self.take(b':') {
                let is_first = self.height() == height + 1;
                return Err(self.error(
                    vm,
                    if is_first { "expected ':' after object key" } else { "expected ':' after object key, got: {}" },
                ));
            }
            let value = self.value(vm)?;
            self.push(vm, value)?;
            self.poll(vm)?;
            has_more = self.has_more(vm, b'}', "expected ',' or '}' after object value, got: {}")?;
        }
        let (hash, mut repeated) = (Hash::with_capacity(vm, (self.height() - height) / 2)?, None);
        for index in (height..self.height()).step_by(2) {
            let (key, size) = (self.waiting_at(index), hash.len());
            hash.insert(vm, key, self.waiting_at(index + 1))?;
            repeated = repeated.or((hash.len() == size).then_some(key));
        }
        self.close(height);
        if let Some(key) = repeated.filter(|_| self.config.allow_duplicate_key != Some(true)) {
            self.report_duplicate(vm, key, start)?;
        }
        Ok(hash.into())
    }

    #[cold]
    fn report_duplicate(&mut self, vm: &mut Vm, key: Value, object_start: usize) -> Result<()> {
        self.root(vm);
        let name = if key.is_symbol() { vm.to_s(key)?.into() } else { key };
        let shown = vm.inspect_text(name)?;
        if self.config.allow_duplicate_key.is_some() {
            return Err(self.raise(vm, object_start, format!("duplicate key {shown}").into()));
        }
        let (line, column) = self.line_and_column(object_start);
        let warning = format!(
            "detected duplicate key {shown} in JSON object. This will raise an error in json 3.0 unless enabled via \
             `allow_duplicate_key: true` at line {line} column {column}"
        );
        vm.send(vm.class(known_class!(JSON)).into(), sym!("deprecation_warning"), &[vm.value(warning)]).map(drop)
    }
}
