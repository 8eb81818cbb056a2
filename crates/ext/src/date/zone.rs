//! The offset that a time zone's name or digits stand for.

use boule_vm::{NIL, Result, Str, Value, Vm, method, sym};

/// Minutes east of Greenwich, and the names that mean it.
const ZONES: &[(i16, &str)] = &[
    (-720, "aoe,dateline,idlw,y"),
    (-660, "nt,nut,samoa,sst,x"),
    (-600, "ahst,ckt,hast,hawaiian,hst,taht,w"),
    (-540, "akst,alaskan,gamt,hadt,hdt,v,yst"),
    (-510, "mart"),
    (-480, "akdt,pacific,pst,u,ydt"),
    (-420, "mountain,mst,pdt,t,us mountain"),
    (-360, "canada central,central,central america,cst,east,galt,mdt,mexico,s"),
    (-300, "act,cdt,cist,cot,easst,eastern,ect,est,pet,r,sa pacific,us eastern"),
    (-240, "ast,atlantic,bot,cidst,clt,edt,fkt,gyt,pacific sa,q,sa western,vet"),
    (-210, "newfoundland"),
    (-180, "adt,art,brt,clst,e. south america,fkst,gft,greenland,p,pmst,pyst,rott,sa eastern,srt,uyt,warst"),
    (-150, "nst"),
    (-120, "at,brst,fnt,mid-atlantic,o,pmdt,uyst,wgt"),
    (-90, "ndt"),
    (-60, "azores,azot,cape verde,cvt,egt,n,wgst"),
    (0, "azost,egst,gmt,greenwich,ut,utc,wet,wt,z"),
    (60, "a,bst,central europe,central european,cet,fwt,met,mewt,mez,romance,swt,w. central africa,w. europe"),
    (60, "wat,west"),
    (120, "b,cat,cest,e. europe,eet,egypt,fle,fst,gtb,jerusalem,mest,mesz,sast,south africa,wast"),
    (180, "arab,arabic,bt,c,e. africa,eat,eest,fet,idt,msk,russian,syot,trt"),
    (210, "iran,irst"),
    (240, "arabian,azt,caucasus,d,get,kuyt,msd,mut,ret,samt,sct,zp4"),
    (270, "afghanistan,aft,irdt"),
    (300, "aqtt,azst,e,ekaterinburg,mawt,mvt,orat,pkt,tft,tjt,tmt,uzt,west asia,yekt,zp5"),
    (330, "india,ist"),
    (345, "nepal,npt"),
    (360, "almt,btt,central asia,f,iot,kgt,n. central asia,omst,qyzt,sri lanka,vost,yekst,zp6"),
    (390, "cct,mmt,myanmar"),
    (420, "cxt,davt,g,hovt,ict,krat,north asia,novst,novt,omsst,se asia,wib"),
    (480, "awst,bnt,cast,china,chot,h,hkt,hovst,irkt,krast,malay peninsula,myt,north asia east,pht,sgt,taipei"),
    (480, "ulat,w. australia,wadt,wita"),
    (525, "acwst"),
    (540, "awdt,chost,i,irkst,jst,korea,kst,pwt,tlt,tokyo,ulast,wit,yakt,yakutsk"),
    (570, "acst,aus central,cen. australia"),
    (600, "aest,aus eastern,chst,chut,ddut,e. australia,gst,k,pgt,tasmania,vladivostok,vlat,west pacific,yakst"),
    (600, "yapt"),
    (630, "acdt,lhst"),
    (660, "aedt,central pacific,eadt,kost,l,lhdt,magt,nct,nft,pont,sakt,sbt,sret,vlast,vut"),
    (720, "anast,anat,fiji,fjt,gilt,idle,m,magst,mht,new zealand,nfdt,nrt,nzst,nzt,petst,pett,tvt,wakt,wft"),
    (765, "chast"),
    (780, "fjst,nzdt,phot,tkt,tonga,tot"),
    (825, "chadt"),
    (840, "lint,tost"),
];

/// Splits off the leading digits.
fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()))
}

fn named(name: &str) -> Option<i64> {
    let (name, saving) = [(" standard time", 0), (" daylight time", 3600), (" dst", 3600), ("", 0)]
        .into_iter()
        .find_map(|(suffix, saving)| Some((name.strip_suffix(suffix)?, saving)))?;
    let (minutes, _) = ZONES.iter().find(|(_, names)| names.split(',').any(|known| known == name))?;
    Some(i64::from(*minutes) * 60 + saving)
}

/// `9`, `0900`, `9:00:00` or `9.5`: a number of seconds, and what to divide it by.
fn numeric(text: &str) -> Option<(i64, i64)> {
    let number = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<i64>().ok() };
    let (whole, rest) = digits(text);
    if let Some(rest) = rest.strip_prefix(':') {
        let (minutes, rest) = digits(rest);
        let seconds = rest.strip_prefix(':').map_or("", |rest| digits(rest).0);
        let (hours, minutes, seconds) = (number(whole)?, number(minutes)?, number(seconds)?);
        return (hours < 24 && minutes < 60 && seconds < 60).then(|| (hours * 3600 + minutes * 60 + seconds, 1));
    }
    if let Some(rest) = rest.strip_prefix([',', '.']) {
        // Seven places are finer than a millisecond; the rest only round.
        let (kept, dropped) = digits(rest).0.split_at(digits(rest).0.len().min(7));
        let (hours, mut fraction, scale) = (number(whole)?, number(kept)?, 10i64.pow(kept.len() as u32));
        fraction += i64::from(dropped.bytes().next().is_some_and(|next| next >= b'5' + u8::from(fraction % 2 == 0)));
        return (hours < 24).then(|| ((hours * scale + fraction) * 3600, scale));
    }
    let hour_digits = 2 - text.len() % 2;
    let part =
        |start: usize, length: usize| number(digits(text.get(start..text.len().min(start + length)).unwrap_or("")).0);
    Some((part(0, hour_digits)? * 3600 + part(hour_digits, 2)? * 60 + part(hour_digits + 2, 2)?, 1))
}

/// Seconds east of Greenwich, as a fraction.
pub fn offset_of(zone: &[u8]) -> Option<(i64, i64)> {
    let zone = String::from_utf8_lossy(zone).to_ascii_lowercase();
    let zone = zone.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    if !zone.starts_with(['+', '-'])
        && let Some(seconds) = named(&zone)
    {
        return Some((seconds, 1));
    }
    let signed = zone.strip_prefix("gmt").or(zone.strip_prefix("utc")).unwrap_or(&zone);
    let (seconds, divisor) = numeric(signed.strip_prefix(['+', '-'])?)?;
    Some((if signed.starts_with('-') { -seconds } else { seconds }, divisor))
}

#[method(Date, "__zone_offset", singleton)]
pub fn zone_offset(vm: &mut Vm, _: Value, zone: Str) -> Result<Value> {
    match offset_of(zone.bytes(vm)) {
        None => Ok(NIL),
        Some((seconds, divisor)) if seconds % divisor == 0 => Ok(vm.value(seconds / divisor)),
        Some((seconds, divisor)) => vm.send(vm.value(seconds), sym!("quo"), &[vm.value(divisor)]),
    }
}
