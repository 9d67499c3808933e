//! Styles as a reader says them.

use crate::terminal::screen::{Color, Style};

/// `bold red on blue`
pub fn in_words(style: Style) -> String {
    if style == Style::default() {
        return "plain".to_owned();
    }
    let attributes = (style.attributes != Style::default().attributes).then(|| style.attributes.to_string());
    let colours = [("", style.fg), ("on ", style.bg), ("underlined in ", style.underline_color)];
    let colours = colours.into_iter().filter(|(_, colour)| *colour != Color::Default);
    let words = colours.map(|(part, colour)| format!("{part}{}", colour_name(colour)));
    attributes.into_iter().chain(words).collect::<Vec<_>>().join(" ")
}

/// One that has no name of its own gets that of its hue, and its value to tell it from similar ones.
fn colour_name(colour: Color) -> String {
    const HUES: [(f32, &str); 8] = [
        (15.0, "red"),
        (45.0, "orange"),
        (70.0, "yellow"),
        (165.0, "green"),
        (200.0, "cyan"),
        (255.0, "blue"),
        (290.0, "purple"),
        (340.0, "pink"),
    ];
    let (Color::Rgb(_) | Color::Indexed(16..), Some(rgb)) = (colour, colour.rgb()) else {
        return colour.to_string();
    };
    let [red, green, blue] = rgb.map(f32::from);
    let (most, least) = (red.max(green).max(blue), red.min(green).min(blue));
    let hue = (3f32.sqrt() * (green - blue)).atan2(2.0 * red - green - blue).to_degrees().rem_euclid(360.0);
    let name = match most - least {
        ..32.0 if most < 48.0 => "black",
        ..32.0 if least > 216.0 => "white",
        ..32.0 => "grey",
        _ => HUES.iter().find(|(end, _)| hue < *end).map_or("red", |(_, name)| name),
    };
    format!("{name} (#{})", hex::encode(rgb))
}
