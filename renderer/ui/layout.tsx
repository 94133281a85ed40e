import { type ComponentProps, Fragment, type ReactNode } from 'react';

/** The bar at the top of a view. Put `<span className="spacer" />` before what goes right. */
export function Toolbar({
  title,
  children,
}: {
  title?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="toolbar">
      {title && <h1 className="truncate">{title}</h1>}
      {children}
    </div>
  );
}

interface SectionProps {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

/** A titled group in a sidebar or an inspector. */
export function Section({ title, actions, children }: SectionProps): ReactNode {
  return (
    <section className="section">
      <div className="section-head">
        <h2 className="truncate">{title}</h2>
        {actions}
      </div>
      {children}
    </section>
  );
}

interface ListRowProps extends ComponentProps<'button'> {
  icon?: ReactNode;
  /** A second line. */
  detail?: ReactNode;
  trailing?: ReactNode;
  selected?: boolean;
}

export function ListRow(props: ListRowProps): ReactNode {
  const { icon, detail, trailing, selected, children, ...rest } = props;
  return (
    <button type="button" className="list-row" aria-current={selected || undefined} {...rest}>
      {icon}
      <span className="list-row-text">
        <span className="truncate">{children}</span>
        {detail && <small className="truncate">{detail}</small>}
      </span>
      {trailing && <small className="numeric">{trailing}</small>}
    </button>
  );
}

/** Names and values in two columns. Those with no value are left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(facts).filter(([, value]) => value || value === 0);
  return (
    <dl className="facts">
      {known.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

interface TableProps extends ComponentProps<'table'> {
  columns: string[];
}

/** Its children are the rows under the headings. */
export function Table({ columns, className = '', children, ...rest }: TableProps): ReactNode {
  return (
    <table className={`table ${className}`} {...rest}>
      <thead>
        <tr>
          {columns.map((name) => (
            <th key={name} scope="col">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}
